// The input is a format for PRINTF, which is given a value of each kind.
#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/error.hpp"
#include "core/base/utf8.hpp"
#include "fuzz/input.hpp"
#include "sql/functions/java_format.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using ep::Value;
  const std::string_view format = ep::fuzz::as_text(data, size);
  if (!ep::utf8::is_valid(format)) return 0;
  ep::Arena arena;
  ep::Buffer out;
  const std::array values{Value::real(-9.995e-5),
                          Value::bigint(INT64_MIN),
                          Value::string("é"),
                          Value::integer(65),
                          Value::decimal({-12345, 2}, 5, arena),
                          Value::real(1e308),
                          Value::boolean(true),
                          Value{}};
  try {
    ep::functions::JavaFormat::compile(format).append(out, values, {}, arena);
  } catch (const ep::RecordError&) {
    // A result past the limit is ignored.
  }
  return 0;
}

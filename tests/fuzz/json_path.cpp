// The first line is a JSON path, and the rest a document. Whatever is found must be written as valid JSON.
#include "sql/functions/json_path.hpp"

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/validate.hpp"
#include "fuzz/input.hpp"
#include "sql/functions/json_writer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view input = ep::fuzz::as_text(data, size);
  if (!ep::utf8::is_valid(input)) return 0;
  const std::string_view path_text = ep::fuzz::take_line(input);
  const std::string_view document = ep::trim(input);
  try {
    const auto path = ep::functions::JsonPath::compile(path_text);
    if (ep::json::validate(document)) return 0;
    ep::Arena arena;
    ep::Buffer out;
    ep::functions::JsonWriter{out, arena}.write(
        ep::Value::json(path.find(document, arena).value_or(document)));
    if (ep::json::validate(out.view())) std::abort();
  } catch (const ep::RecordError&) {
    // A bad path is ignored, and so is a limit.
  }
  return 0;
}

// Any bytes as a log. The first line names the format.
#include <cstdint>

#include "connect/formats/json/non_finite.hpp"
#include "connect/formats/registry.hpp"
#include "fuzz/input.hpp"
#include "fuzz/text_format.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ep;
  std::string_view bytes = fuzz::as_text(data, size);
  const std::string format{fuzz::take_line(bytes)};
  if (formats::format_named(format) == nullptr) return -1;
  for (const bool multiline : {false, true}) {
    fuzz::check_text_format(
        bytes,
        {.format = format, .regex = R"(^(?<time>\S+) (?<n>\d+)?(?<message>.*))", .multiline = multiline});
  }
  // Valid JSON has no bare NaN to be quoted.
  if (Buffer quoted; formats::quote_non_finite_numbers(bytes, quoted) && !json::validate(bytes)) std::abort();
  return 0;
}

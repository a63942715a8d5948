// The benchmark's yardstick: one core that reads stdin and does nothing but validate each line with simdjson.
#include <simdjson.h>

#include <cstdio>

#include "connect/io/line_reader.hpp"
#include "core/base/size.hpp"

int main() {
  ep::io::LineReader lines{ep::io::File::open_input("-"), 64 * ep::kMiB};
  simdjson::dom::parser parser;
  std::size_t valid = 0;
  while (!lines.saw_end()) {
    lines.fill();
    while (const std::optional<ep::io::Line> line = lines.next()) {
      // simdjson reads past the line, so it must copy one that is near the end of the block.
      const bool copy = lines.unread().size() < simdjson::SIMDJSON_PADDING;
      if (parser.parse(line->text.data(), line->text.size(), copy).error() == simdjson::SUCCESS) ++valid;
    }
  }
  std::printf("%zu\n", valid);
}

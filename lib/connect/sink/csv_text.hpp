// The spelling of CSV (RFC 4180), safe to open in a spreadsheet.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connect/io/file.hpp"
#include "core/base/buffer.hpp"

namespace ep::sink {

// Quotes `text` if need be, and keeps it from being taken for a formula.
void append_csv_text(Buffer& out, std::string_view text);

// The names in the first record of `text`, as they were before append_csv_text().
std::vector<std::string> parse_csv_header(std::string_view text);

// The header in force at the end of a regular file: the record after its last blank line, or else its first.
// Empty for an empty file.
std::vector<std::string> read_last_csv_header(const io::File& file);

}  // namespace ep::sink

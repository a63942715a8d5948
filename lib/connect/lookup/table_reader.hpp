// Reads the rows of a table from any file that ep-source reads.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json/limits.hpp"
#include "core/json/path.hpp"
#include "sql/compiler/language.hpp"
#include "sql/value/value.hpp"

namespace ep::lookup {

struct TableOptions {
  std::string path;
  std::string format;    // As for ep-source, or empty to have it detected.
  std::string encoding;  // Empty for UTF-8.
  std::vector<json::Path> key_columns;
  bool by_network = false;  // The only key column holds networks.
  json::Limits limits;
  std::uint64_t max_bytes = UINT64_MAX;
  sql::Language language;
};

struct Row {
  std::string_view object;
  std::uint64_t line = 0;  // In a format without lines, the number of the record.
};

// Calls `take` with each row and the values of its key columns, which die when it returns. A table with a
// hole would give false misses, so a row that is malformed, or for which `take` throws RecordError, is a
// Failure.
void read_table(const TableOptions& options, const std::function<void(Row, std::span<const Value>)>& take);

}  // namespace ep::lookup

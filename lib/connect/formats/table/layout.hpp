// Works out from its first rows how a table was saved: the delimiter, the header, and what stands above that.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connect/formats/head.hpp"
#include "connect/formats/read_options.hpp"
#include "core/base/state.hpp"

namespace ep::formats {

struct TableLayout {
  struct Column {
    std::string name;  // Empty if the header gives none.
    DecimalMark decimal_mark = DecimalMark::kPoint;
  };

  char delimiter = ',';
  bool has_carriage_returns = false;  // Lines end with CR alone.
  bool is_padded = false;             // Spaces around the cells are only there for the eye.
  bool has_short_rows = false;        // Empty cells at the end of a row may be left out.
  std::vector<Column> columns;
  std::string header;  // Its line. Empty if there is none.
  // The header's line number, if a skipped line above it might as well be the header. It is not saved.
  std::uint64_t doubtful_header = 0;

  void save(StateWriter& out) const;
  void restore(StateReader& in);
};

struct FoundTable {
  enum class Certainty {
    kNone,
    kRegular,  // The rows are alike, but have no header, and may be the lines of a log.
    kCertain,
  };

  TableLayout layout;
  Certainty certainty = Certainty::kNone;
  // The number of bytes and of lines before the first row of data.
  std::size_t preamble_size = 0;
  std::uint64_t preamble_lines = 0;
  bool has_rows = false;
  std::string problem;  // Why it is refused, if so. It follows the name of the input.
};

// Makes the best of any text.
FoundTable find_table(const Head& head, const ReadOptions& options);

// The name of a column that the header leaves without one. `index` counts from 0.
std::string default_column_name(std::size_t index);

}  // namespace ep::formats

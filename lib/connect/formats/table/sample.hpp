// The first rows of a text, as one delimiter would split them, and what they say about its being a table.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ep::formats {

inline constexpr std::string_view kDelimiters = ",;\t|";

struct SampleRow {
  std::string_view text;
  std::vector<std::string> cells;  // Trimmed.
  std::size_t filled = 0;          // The number of cells that are not empty.
  std::size_t width = 0;           // The number of cells up to the last of those.

  // Whether the cells could be the names of columns.
  bool has_names() const;
};

// Whether a line is the rule of dashes that sqlcmd and Markdown draw under a header.
bool is_rule(std::string_view line);

// Leaves out empty rows and rules.
std::vector<SampleRow> sample_rows(std::string_view text, char delimiter, std::size_t most);

// The index of a name in any case, or the number of `names`.
std::size_t place_of_name(std::string_view name, std::span<const std::string> names);

// Whether a row is a header that differs from the one with `names`: it has only such names, or most
// of them with a column moved or added. That is where a later export was appended.
bool is_changed_header(const SampleRow& row, std::span<const std::string> names);

// The number of rows at the start that are titles or remarks.
std::size_t count_titles(std::span<const SampleRow> rows);

bool has_numeric_column(std::span<const SampleRow> rows, std::size_t columns);

// The percentage of `rows` that could belong to a table of that many columns.
std::size_t percent_that_fit(std::span<const SampleRow> rows, std::size_t columns);

// Whether a header with such rows cannot be the start of a log or of prose.
bool is_surely_header(const SampleRow& header, std::span<const SampleRow> rows, bool is_padded);

// Whether the rows above a header are the start of a log, which has printed a table.
bool are_lines_of_log(std::span<const SampleRow> titles);

// Whether rows without a header are more probably those of a table than the lines of a log.
bool are_regular(std::span<const SampleRow> rows);

}  // namespace ep::formats

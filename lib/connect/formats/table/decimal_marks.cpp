#include "connect/formats/table/decimal_marks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "connect/formats/object_writer.hpp"
#include "connect/formats/table/decimal.hpp"
#include "core/base/text.hpp"

namespace ep::formats {
namespace {

// What the numbers in some cells prove.
struct Evidence {
  bool point = false;
  bool comma = false;
  bool thousands = false;  // As in 1,234.50.
  bool list = false;       // As in 1,2,3.

  void add(std::string_view cell) {
    const DecimalMark proved = decimal_mark_of(cell);
    comma |= proved == DecimalMark::kComma;
    thousands |= proved == DecimalMark::kPointWithCommas;
    point |= thousands || proved == DecimalMark::kPoint;
    list |= std::ranges::count(cell, ',') > 1;
  }

  DecimalMark mark() const {
    if (point == comma) return DecimalMark::kEither;
    return comma ? DecimalMark::kComma : thousands ? DecimalMark::kPointWithCommas : DecimalMark::kPoint;
  }
};

// Beside semicolons, what a column proves counts first, and then what the whole table does. Beside other
// delimiters, a comma is a part of a number only if nothing in the table speaks against that.
DecimalMark choose_decimal_mark(char delimiter, const Evidence& column, const Evidence& table) {
  if (table.mark() == DecimalMark::kPointWithCommas) return table.mark();
  if (column.list) return DecimalMark::kPoint;
  if (delimiter == ';') return (column.point || column.comma ? column : table).mark();
  return table.mark() == DecimalMark::kComma ? DecimalMark::kComma : DecimalMark::kPoint;
}

}  // namespace

void find_decimal_marks(std::span<const SampleRow> rows, const SampleRow* header, TableLayout& layout) {
  Evidence in_table;
  std::vector<Evidence> in_column(layout.columns.size());
  const SampleRow* section = header;
  for (const SampleRow& row : rows) {
    if (header != nullptr && (row.cells == header->cells || is_changed_header(row, section->cells)))
      section = &row;
    for (std::size_t i = 0; section != &row && i < row.width; ++i) {
      const bool may_have_moved = section != header && i < section->cells.size();
      const std::size_t column = may_have_moved ? place_of_name(section->cells[i], header->cells) : i;
      if (column < in_column.size()) in_column[column].add(row.cells[i]);
    }
  }
  for (const Evidence& column : in_column) {
    in_table.point |= column.point;
    in_table.comma |= column.comma && layout.delimiter != ',' && !column.list;
    in_table.thousands |= column.thousands;
  }
  for (std::size_t i = 0; i < in_column.size(); ++i) {
    layout.columns[i].decimal_mark = choose_decimal_mark(layout.delimiter, in_column[i], in_table);
  }
}

std::string find_ambiguous_number(std::span<const SampleRow> rows) {
  std::map<std::size_t, std::string> with_point;  // By column.
  std::set<std::size_t> whole;
  for (const SampleRow& row : rows) {
    for (std::size_t i = 0; i < row.width; ++i) {
      const std::string& cell = row.cells[i];
      if (decimal_mark_of(cell) != DecimalMark::kEither) return {};
      if (parse_integer(cell)) whole.insert(i);
      if (cell.find('.') != std::string::npos && is_json_number(cell)) with_point.emplace(i, cell);
    }
  }
  const auto found =
      std::ranges::find_if(with_point, [&](const auto& one) { return whole.contains(one.first); });
  return found == with_point.end() ? "" : found->second;
}

}  // namespace ep::formats

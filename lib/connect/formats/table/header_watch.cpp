#include "connect/formats/table/header_watch.hpp"

#include <algorithm>

#include "connect/formats/table/cells.hpp"
#include "connect/formats/table/sample.hpp"
#include "core/base/text.hpp"

namespace ep::formats {

HeaderWatch::HeaderWatch(const TableLayout& layout) : layout_(&layout) {
  std::vector<SampleRow> rows = sample_rows(layout.header, layout.delimiter, 1);
  if (!rows.empty()) names_ = std::move(rows.front().cells);
  for (const std::string& name : names_) initials_.set(static_cast<unsigned char>(to_lower(name[0])));
}

// Nearly every row of data soon has a cell that starts with a digit, and most headers have none. This sees
// every row, so it takes a cell apart only if that starts as a name does.
bool HeaderWatch::may_be_header(std::string_view row) const {
  for (std::size_t at = 0; at < row.size() && !names_.empty(); ++at) {
    std::size_t first = at;
    while (first + 1 < row.size() && (row[first] == ' ' || row[first] == '"')) ++first;
    if (is_digit(row[first])) break;
    if (std::size_t end = at;
        initials_[static_cast<unsigned char>(to_lower(row[first]))] &&
        place_of_name(trim(take_cell(row, end, layout_->delimiter).raw), names_) < names_.size()) {
      return true;
    }
    at = std::min(row.find(layout_->delimiter, first), row.size());
  }
  return false;
}

[[gnu::noinline]] std::optional<TableLayout> HeaderWatch::read_header(std::string_view row) const {
  const std::vector<SampleRow> rows = sample_rows(row, layout_->delimiter, 1);
  if (rows.empty()) return std::nullopt;
  // It may differ only in its quotes or spaces.
  if (rows.front().cells != names_ && !is_changed_header(rows.front(), names_)) return std::nullopt;
  TableLayout layout = *layout_;
  layout.header = row;
  layout.columns.clear();
  for (const std::string& name : rows.front().cells) {
    const std::size_t place =
        rows.front().cells == names_ ? layout.columns.size() : place_of_name(name, names_);
    const bool stays = place < std::min(names_.size(), layout_->columns.size());
    layout.columns.push_back(stays ? layout_->columns[place]
                                   : TableLayout::Column{name, layout_->columns.front().decimal_mark});
  }
  return layout;
}

}  // namespace ep::formats

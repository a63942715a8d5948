// Watches the rows of a table for a header with other columns, under which the rows that follow must be read.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "connect/formats/table/layout.hpp"

namespace ep::formats {

class HeaderWatch {
 public:
  HeaderWatch() = default;
  // `layout` outlives it.
  explicit HeaderWatch(const TableLayout& layout);

  // The layout from here on, if `row` is such a header. A column that stays is read as it was.
  std::optional<TableLayout> layout_after(std::string_view row) const {
    return may_be_header(row) ? read_header(row) : std::nullopt;
  }

 private:
  bool may_be_header(std::string_view row) const;
  std::optional<TableLayout> read_header(std::string_view row) const;

  const TableLayout* layout_ = nullptr;
  std::vector<std::string> names_;  // As the header has them, whatever --columns says.
  std::bitset<256> initials_;       // Their first bytes, in lower case.
};

}  // namespace ep::formats

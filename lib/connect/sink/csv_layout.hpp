// Events as CSV (RFC 4180), safe to open in a spreadsheet.
#pragma once

#include <string>
#include <vector>

#include "connect/sink/held_rows.hpp"
#include "connect/sink/layout.hpp"

namespace ep::formats {

// The header names every property of the first rows, which are held back for that. A later event with any
// other property is rejected, since its row could not hold it.
class CsvLayout final : public run::Layout {
 public:
  struct Options {
    // If any: just these, and other properties are left out on purpose.
    std::vector<std::string> columns;
    // The start of a file that is being added to. If not empty, its header stands.
    std::string existing;
    bool for_terminal = false;  // Control characters are shown as escapes.
  };

  // Throws UsageError if `columns` contradicts `existing`.
  explicit CsvLayout(const Options& options);

  void append(Buffer& out, std::string_view object) override;
  void release(Buffer& out) override;
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  void append_row(Buffer& out, std::span<const std::string_view> cells);
  void append_text(Buffer& out, std::string_view text) const;
  void append_cell(Buffer& out, std::string_view raw);

  bool has_chosen_columns_;
  bool for_terminal_;
  Columns columns_;
  bool has_header_ = false;
  HeldRows held_;
  Buffer text_;
};

// The names in the first record of `text`, as they were before CsvLayout guarded them.
std::vector<std::string> parse_csv_header(std::string_view text);

}  // namespace ep::formats

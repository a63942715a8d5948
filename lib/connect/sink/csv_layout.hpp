// Events as CSV. Rows are held back until release(), so that the header can name every property. A property
// that comes after that starts a new header, after a blank line, as Miller's csvlite does.
#pragma once

#include <string>
#include <vector>

#include "connect/sink/columns.hpp"
#include "connect/sink/layout.hpp"

namespace ep::sink {

class CsvLayout final : public Layout {
 public:
  struct Options {
    // If any: just these, and other properties are left out on purpose.
    std::vector<std::string> columns;
    std::vector<std::string> existing;  // The header of a file that is being added to.
    bool for_terminal = false;          // Control characters are shown as escapes.
  };

  // Throws UsageError if `columns` contradicts `existing`.
  explicit CsvLayout(const Options& options);

  void use_log(ChangeLog& log) override { log_ = &log; }
  void append(const Output& out, const Event& event) override;
  void release(const Output& out) override;
  void save(StateWriter& out) override;
  void restore(StateReader& in) override;

 private:
  void add_columns(const Output& out, std::string_view object);
  void hold(std::span<const std::string_view> cells);
  void spill();
  void write_held(Buffer& out, std::string_view rows) const;
  void write_header_if_new(Buffer& out);
  void append_cells(Buffer& out, std::span<const std::string_view> cells);
  void end_row(Buffer& out, std::size_t cells, bool is_blank) const;
  void append_text(Buffer& out, std::string_view text) const;

  bool for_terminal_;
  Columns columns_;
  bool has_foreign_header_;
  bool has_written_;    // A header, so the next needs a blank line before it.
  bool is_header_new_;  // The columns differ from the last header.
  bool is_holding_;
  StateWriter held_;  // For each row: the number of its cells, and its text. Older rows are in the log.
  ChangeLog* log_ = nullptr;
  Buffer row_;
  Buffer text_;
};

}  // namespace ep::sink

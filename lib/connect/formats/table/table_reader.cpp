// CSV and TSV: finds the header, and then where each row ends.
//
// The parser is our own. Debian packages libcsv and fast-cpp-csv-parser, and each takes longer just to split
// the cells than RowConverter takes to make JSON of them. Neither recovers the rows that follow a stray
// quote, and the second also needs the number of columns at compile time and refuses a line break in a cell.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "connect/formats/line_splitter.hpp"
#include "connect/formats/registry.hpp"
#include "connect/formats/table/header_watch.hpp"
#include "connect/formats/table/row_converter.hpp"
#include "core/base/error.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

void refuse_repeated_names(const TableLayout& layout, std::string_view input) {
  std::set<std::string> seen;
  std::vector<std::string> mended;
  std::string repeated;
  for (const TableLayout::Column& column : layout.columns) {
    const std::string first_choice = column.name.empty() ? default_column_name(mended.size()) : column.name;
    std::string name = first_choice;
    if (seen.contains(name) && repeated.empty()) repeated = name;
    while (!seen.insert(name).second) name = fmt::format("{}_{}", name, mended.size() + 1);
    mended.push_back(name.find(',') == std::string::npos ? name : fmt::format("`{}`", name));
  }
  if (repeated.empty()) return;
  throw UsageError{fmt::format("{} has two columns named {}; name them with --columns '{}'", input,
                               excerpt(repeated), printable(fmt::format("{}", fmt::join(mended, ","))))};
}

class TableReader final : public Reader {
 public:
  TableReader(Input& input, const ReadOptions& options)
      : input_(input), options_(options), lines_(input, options.limits.max_record) {}

  [[gnu::flatten]] Status next(Message& message) override {
    if (!converter_ && !read_header()) return Status::kWait;
    for (;;) {
      std::size_t size = find_end_of_simple_row(input_.bytes(), layout_.delimiter);
      std::uint64_t lines = 1;
      if (size == std::string_view::npos || input_.bytes().front() == '\0') [[unlikely]] {
        if (const Status status = lines_.find_line(size); status != Status::kReady) return status;
        if (!lines_.is_in_long_line() && !extend_row(size, lines)) return Status::kWait;
      }
      lines_.take(size, message, lines);
      // The header comes again where files were joined.
      if (is_empty_row(message.original) || message.original == layout_.header) continue;
      if (std::optional<TableLayout> changed = headers_.layout_after(message.original);
          changed && !lines_.has_ended_in_line()) {
        change_layout(std::move(*changed));
        continue;
      }
      message.converter = converter_.get();
      if (lines_.has_ended_in_line() && is_torn(message.original)) message.problem = kCutOff;
      return Status::kReady;
    }
  }

  std::string_view format() const override { return layout_.delimiter == '\t' ? "TSV" : "CSV"; }
  const TableLayout* table() const override { return converter_ ? &layout_ : nullptr; }
  bool is_between_lines() const override {
    return converter_ && !has_changed_layout_ && !open_row_ && !lines_.is_in_long_line() &&
           !layout_.has_carriage_returns;
  }
  void jump_to_line(std::uint64_t offset) override { lines_.move_to({offset}); }

  void save(StateWriter& out) const override {
    out.flag(converter_ != nullptr);
    if (!converter_) return;
    layout_.save(out);
    lines_.position().save(out);
  }

  void restore(StateReader& in) override {
    if (!in.flag()) return;
    layout_.restore(in);
    lines_.restore(in);
    adopt_layout();
  }

 private:
  // A row whose last quote is still open at the end of a line.
  struct OpenRow {
    RowScanner scanner;
    std::size_t size = 0;
    std::uint64_t lines = 1;
  };

  // Returns false if it has to wait.
  [[gnu::noinline]] bool read_header() {
    const Head head = read_head(input_);
    FoundTable found = find_table(head, options_);
    if (!head.is_complete && !found.has_rows) return false;
    if (found.layout.columns.empty() && !head.has_ended) {
      throw Failure{fmt::format("{} has no header in its first {}; name its columns with --columns",
                                input_.name(), format_size(kMostHeadBytes))};
    }
    if (!found.problem.empty() && !options_.may_guess)
      throw UsageError{fmt::format("{} {}", input_.name(), found.problem)};
    layout_ = std::move(found.layout);
    refuse_repeated_names(layout_, input_.name());
    lines_.move_to({input_.offset() + found.preamble_size, found.preamble_lines + 1});
    adopt_layout();
    return true;
  }

  void adopt_layout() {
    if (layout_.has_carriage_returns) input_.end_lines_with_carriage_returns();
    converter_ = std::make_shared<RowConverter>(layout_, options_);
    headers_ = HeaderWatch{layout_};
  }

  [[gnu::noinline]] void change_layout(TableLayout layout) {
    layout_ = std::move(layout);
    refuse_repeated_names(layout_, input_.name());
    has_changed_layout_ = true;
    adopt_layout();
  }

  // Adds the lines that belong to the row's quoted cells. Returns false if it has to wait.
  [[gnu::noinline]] bool extend_row(std::size_t& size, std::uint64_t& lines) {
    using Verdict = RowScanner::Verdict;
    if (!open_row_) {
      RowScanner scanner{layout_.delimiter, layout_.columns.size()};
      if (scanner.scan(row_text(size)) == Verdict::kWhole) return true;
      open_row_ = OpenRow{scanner, size};
    }
    for (Verdict verdict = Verdict::kOpen; verdict == Verdict::kOpen;) {
      std::size_t end = input_.bytes().find('\n', open_row_->size + 1);
      if (end == std::string_view::npos) {
        if (input_.bytes().size() > options_.limits.max_record) break;
        const Status status = input_.fill();
        if (status == Status::kReady) continue;
        if (status == Status::kWait && !has_stalled()) return false;
        end = input_.bytes().size();
        if (status == Status::kWait || end <= open_row_->size) break;
      }
      open_row_->size = end;
      ++open_row_->lines;
      verdict = open_row_->scanner.scan(row_text(end));
      if (verdict == Verdict::kWhole) std::tie(size, lines) = std::pair{end, open_row_->lines};
    }
    open_row_.reset();
    return true;
  }

  std::string_view row_text(std::size_t size) const {
    const std::string_view text = input_.bytes().substr(0, size);
    return text.substr(text.starts_with(utf8::kByteOrderMark) ? utf8::kByteOrderMark.size() : 0);
  }

  // A stray quote on a live input would hold back all the rows after it. A cell that is merely long has no
  // such rows: lines with a delimiter for each column.
  bool has_stalled() {
    const std::string_view text = input_.bytes().substr(0, open_row_->size);
    const std::string_view last_line = text.substr(text.rfind('\n') + 1);
    const auto delimiters = static_cast<std::size_t>(std::ranges::count(last_line, layout_.delimiter));
    return open_row_->lines > 1 && delimiters + 1 == layout_.columns.size() &&
           input_.stall_timer().has_expired(input_.offset());
  }

  bool is_empty_row(std::string_view row) const {
    return std::ranges::all_of(row,
                               [this](char c) { return c == layout_.delimiter || c == '"' || is_space(c); });
  }

  // `row` is the last, and has no line end.
  bool is_torn(std::string_view row) const {
    std::size_t cells = 0;
    for (std::size_t at = 0; at <= row.size(); ++cells) {
      if (take_cell(row, at, layout_.delimiter).is_unclosed && layout_.delimiter != '\t') return true;
    }
    return cells < layout_.columns.size() && !layout_.has_short_rows;
  }

  Input& input_;
  const ReadOptions& options_;
  LineSplitter lines_;
  TableLayout layout_;
  std::shared_ptr<const Converter> converter_;  // Null until the header has been read.
  HeaderWatch headers_;
  bool has_changed_layout_ = false;  // A reader that has jumped ahead still has the old layout.
  std::optional<OpenRow> open_row_;
};

}  // namespace

constinit const Format kCsv{.name = "csv", .make_reader = reader_of<TableReader>};
constinit const Format kTsv{.name = "tsv", .make_reader = reader_of<TableReader>};

}  // namespace ep::formats

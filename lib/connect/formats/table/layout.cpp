#include "connect/formats/table/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "connect/formats/registry.hpp"
#include "connect/formats/table/cells.hpp"
#include "connect/formats/table/decimal_marks.hpp"
#include "connect/formats/table/sample.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kRowsForLayout = 100;

// Whether a row has a space after each delimiter, or before each.
bool is_padded(std::string_view row, char delimiter) {
  if (delimiter == ' ') return false;
  bool all_before = true;
  bool all_after = true;
  bool any_after = false;
  std::size_t delimiters = 0;
  for (std::size_t at = 0; take_cell(row, at, delimiter), at < row.size(); ++delimiters) {
    all_before = all_before && at >= 2 && row[at - 2] == ' ';
    all_after = all_after && (row[at] == ' ' || row[at] == '"' || row[at] == delimiter);
    any_after = any_after || row[at] == ' ';
  }
  return delimiters > 0 && (all_before || (all_after && any_after));
}

// The text as one delimiter splits it.
class Candidate {
 public:
  Candidate(std::string_view text, char delimiter, const std::vector<std::string>& given_names)
      : delimiter_(delimiter), rows_(sample_rows(text, delimiter, kRowsForLayout)), names_(given_names) {
    if (rows_.empty()) return;
    std::size_t titles = count_titles(rows_);
    if (names_.empty()) names_ = rows_[titles].cells;
    // A header with few names looks like a title.
    while (titles > 0 && !is_header(rows_[titles])) --titles;
    if (!is_header(rows_[titles])) return;
    header_ = titles;
    const auto starts_section = [&](const SampleRow& row) { return is_changed_header(row, header()->cells); };
    rows_.erase(std::find_if(rows_.end() - std::ssize(data()), rows_.end(), starts_section), rows_.end());
  }

  char delimiter() const { return delimiter_; }
  const std::vector<std::string>& names() const { return names_; }
  const SampleRow* header() const { return header_ ? &rows_[*header_] : nullptr; }
  std::span<const SampleRow> all_rows() const { return rows_; }
  std::span<const SampleRow> titles() const { return all_rows().first(header_.value_or(0)); }
  std::span<const SampleRow> data() const { return all_rows().subspan(header_ ? *header_ + 1 : 0); }

  // The greater is the likelier.
  auto rank() const {
    const std::size_t fit = percent_that_fit(data(), names_.size());
    // Lists inside the cells can look like a wider table, above which the header would be a title. But tabs
    // seldom part a list, and numbers seldom have one place in it.
    const bool is_no_list =
        delimiter_ == '\t' || has_numeric_column(data(), names_.size()) ||
        std::ranges::all_of(rows_, [&](const SampleRow& row) { return row.cells.size() == names_.size(); });
    return std::tuple{names_.size() > 1 && fit >= 50, header_ && header()->has_names(), fit, is_no_list,
                      names_.size()};
  }

  bool is_header_padded() const { return header_ && is_padded(header()->text, delimiter_); }
  // The first row decides, so that it does not matter how soon the next is written. One space may be chance.
  bool are_rows_padded() const {
    return !data().empty() && data().front().cells.size() > 2 && is_padded(data().front().text, delimiter_);
  }

 private:
  // --columns may mend some of the names in a header.
  bool is_header(const SampleRow& row) const {
    std::size_t same = 0;
    for (std::size_t i = 0; i < std::min(names_.size(), row.cells.size()); ++i) {
      if (row.cells[i] == names_[i]) ++same;
    }
    return 2 * same >= names_.size() || same == row.filled;
  }

  char delimiter_;
  std::vector<SampleRow> rows_;
  std::vector<std::string> names_;
  std::optional<std::size_t> header_;
};

// Takes the line by which Excel is told the delimiter.
std::optional<char> take_separator_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view words = line.substr(line.starts_with('"') ? 1 : 0);
  constexpr std::string_view kStart = "sep=";
  const char named = words.starts_with(kStart) && words.size() > kStart.size() ? words[kStart.size()] : '\0';
  const bool is_punctuation =
      named >= ' ' && named <= '~' && !is_letter(named) && !is_digit(named) && named != '"';
  if (!is_punctuation && named != '\t') return std::nullopt;
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return named;
}

Candidate best_candidate(std::string_view text, const ReadOptions& options, std::optional<char> declared) {
  if (options.format == kTsv.name) declared = '\t';
  if (options.delimiter) declared = options.delimiter;
  Candidate best{text, declared.value_or(kDelimiters.front()), options.columns};
  for (const char delimiter : declared ? "" : kDelimiters.substr(1)) {
    Candidate other{text, delimiter, options.columns};
    if (std::get<0>(other.rank()) && other.rank() > best.rank()) best = std::move(other);
  }
  return best;
}

// Whether the text starts with a row of that table, rather than with a title or a header. The first line
// decides, so that it does not matter how soon the next is written.
bool goes_on_with(const TableLayout& table, std::string_view text) {
  const std::vector<SampleRow> rows = sample_rows(text, table.delimiter, 1);
  if (rows.empty() || rows.front().width < 2) return false;
  const SampleRow& row = rows.front();
  const std::size_t columns = table.columns.size();
  const auto is_named = [](const TableLayout::Column& column) { return !column.name.empty(); };
  const bool is_header =
      row.has_names() && std::cmp_greater_equal(row.filled, std::ranges::count_if(table.columns, is_named));
  return !is_header && row.width <= columns && (row.cells.size() >= columns || table.has_short_rows);
}

// Whether the lines that would be skipped as titles are the same table, saved with another delimiter.
bool is_joined_to_another(const Candidate& table) {
  const std::vector<std::string>& names = table.names();
  const auto is_name = [&](const std::string& cell) { return place_of_name(cell, names) < names.size(); };
  return table.titles().size() > 1 && std::ranges::any_of(kDelimiters, [&](char delimiter) {
           const std::vector<SampleRow> rows = sample_rows(table.titles().front().text, delimiter, 1);
           return delimiter != table.delimiter() && !rows.empty() && rows.front().filled > 1 &&
                  2 * std::ranges::count_if(rows.front().cells, is_name) > std::ssize(names);
         });
}

// In a table of words, nothing tells a header with few names from a title, or the first row from a header.
bool may_lose_header(const Candidate& table) {
  if (table.titles().empty()) return false;
  const SampleRow& title = table.titles().back();
  return title.has_names() && !title.text.starts_with('#') &&
         !has_numeric_column(table.data(), table.names().size());
}

}  // namespace

FoundTable find_table(const Head& head, const ReadOptions& options) {
  FoundTable found;
  TableLayout& layout = found.layout;
  const std::size_t carriage_return = head.text.find('\r');
  layout.has_carriage_returns = head.text.find('\n') == std::string_view::npos &&
                                carriage_return != std::string_view::npos &&
                                carriage_return + 1 < head.text.size();
  std::string whole{head.whole_lines(layout.has_carriage_returns ? '\r' : '\n')};
  if (layout.has_carriage_returns) std::ranges::replace(whole, '\r', '\n');

  std::string_view text = whole;
  text.remove_prefix(std::min(text.find_first_not_of('\0'), text.size()));
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  if (options.earlier_table && goes_on_with(*options.earlier_table, text)) {
    return {*options.earlier_table, FoundTable::Certainty::kCertain, whole.size() - text.size(), 0, true};
  }
  const std::optional<char> declared = take_separator_line(text);
  const Candidate table = best_candidate(text, options, declared);
  layout.delimiter = table.delimiter();
  layout.is_padded = table.is_header_padded() || table.are_rows_padded();
  for (const std::string& name : table.names()) {
    layout.columns.push_back({name, options.decimal_mark.value_or(DecimalMark::kPoint)});
  }

  const SampleRow* header = table.header();
  if (declared || (header != nullptr && is_surely_header(*header, table.data(), table.is_header_padded()) &&
                   !are_lines_of_log(table.titles()))) {
    found.certainty = FoundTable::Certainty::kCertain;
  } else if (options.columns.empty() && are_regular(table.all_rows())) {
    found.certainty = FoundTable::Certainty::kRegular;
    if (options.may_guess && options.format.empty()) {
      header = nullptr;
      for (std::size_t i = 0; i < layout.columns.size(); ++i) layout.columns[i].name = default_column_name(i);
    }
  }
  if (header != nullptr) {
    if (may_lose_header(table))
      layout.doubtful_header =
          1 + static_cast<std::uint64_t>(std::count(whole.c_str(), header->text.data(), '\n'));
    layout.header = header->text.substr(0, header->text.find_last_not_of('\r') + 1);
    text = {std::min(header->text.end() + 1, text.end()), text.end()};
    if (const std::size_t end = text.find('\n');
        end != std::string_view::npos && is_rule(text.substr(0, end))) {
      text.remove_prefix(end + 1);
    }
  }
  found.preamble_size = whole.size() - text.size();
  found.preamble_lines = static_cast<std::uint64_t>(std::count(whole.c_str(), text.data(), '\n'));
  found.has_rows = !table.data().empty();
  layout.has_short_rows = std::ranges::any_of(table.data(), [&](const SampleRow& row) {
    return row.cells.size() < layout.columns.size() && row.text.end() != text.end();
  });
  if (!options.decimal_mark) {
    const std::vector<SampleRow> rows =
        sample_rows(text, layout.delimiter, layout.delimiter == ';' ? SIZE_MAX : kRowsForLayout);
    find_decimal_marks(rows, header, layout);
    const std::string number = head.is_complete && layout.delimiter == ';' ? find_ambiguous_number(rows) : "";
    if (!number.empty()) {
      found.problem = fmt::format(
          "has {}, whose point may separate thousands; if so, give --decimal comma, and if "
          "not, --decimal point",
          number);
    }
  }
  if (!options.delimiter && is_joined_to_another(table))
    found.problem = "holds two tables with different delimiters; give each as a file of its own";
  return found;
}

std::string default_column_name(std::size_t index) { return fmt::format("column{}", index + 1); }

void TableLayout::save(StateWriter& out) const {
  out.number(static_cast<unsigned char>(delimiter));
  for (const bool flag : {has_carriage_returns, is_padded, has_short_rows}) out.flag(flag);
  out.text(header);
  out.number(columns.size());
  for (const Column& column : columns) {
    out.text(column.name);
    out.number(static_cast<std::uint64_t>(column.decimal_mark));
  }
}

void TableLayout::restore(StateReader& in) {
  delimiter = static_cast<char>(in.index(0x80));
  for (bool* flag : {&has_carriage_returns, &is_padded, &has_short_rows}) *flag = in.flag();
  header = in.text();
  columns.resize(in.count());
  for (Column& column : columns) {
    column.name = in.text();
    column.decimal_mark =
        static_cast<DecimalMark>(in.index(static_cast<std::size_t>(DecimalMark::kPointWithCommas) + 1));
  }
}

}  // namespace ep::formats

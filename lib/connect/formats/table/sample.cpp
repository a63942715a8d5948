#include "connect/formats/table/sample.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/object_writer.hpp"
#include "connect/formats/table/cells.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kMostTitles = 30;
constexpr std::size_t kMostSampledCells = 10'000;

bool contains_like(std::string_view text, std::string_view shape) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (starts_like(text, shape)) return true;
  }
  return false;
}

std::size_t count_words(std::string_view text) {
  return 1 + static_cast<std::size_t>(std::ranges::count(text, ' '));
}

// Of a metric such as up{job="a"}, or of MetaTrader's <DATE>.
std::string_view bare_name(std::string_view cell) {
  if (cell.starts_with('<') && cell.ends_with('>')) return cell.substr(1, cell.size() - 2);
  const std::string_view metric = cell.substr(0, cell.find('{'));
  return cell.ends_with("\"}") && metric.find(' ') == std::string_view::npos ? metric : cell;
}

bool could_be_name(std::string_view cell) {
  constexpr std::size_t kLongestName = 200;
  const auto is_of_word = [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; };
  const auto is_control = [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\r';
  };
  return (std::ranges::any_of(cell, is_of_word) || cell == "#" || cell == "%") &&
         cell.size() <= kLongestName && literal_of(cell).empty() && cell != "null" &&
         !contains_like(cell, "9:99") && cell.find_first_of("{}<=;|") == std::string_view::npos &&
         std::ranges::none_of(cell, is_control);
}

// A number, a date or an address, in any spelling.
bool is_numeric(std::string_view cell) {
  return std::ranges::any_of(cell, is_digit) &&
         cell.find_first_not_of("0123456789+-.,:/ TZ") == std::string_view::npos;
}

bool is_year(std::string_view cell) {
  const std::int64_t number = parse_integer(cell).value_or(0);
  return number >= 1900 && number < 2100;
}

// Whether several columns are named by years that follow one another.
bool has_run_of_years(const std::vector<std::string>& names) {
  const auto are_in_turn = [](const std::string& a, const std::string& b) {
    return is_year(a) && parse_integer(b) == *parse_integer(a) + 1;
  };
  return std::ranges::adjacent_find(names, are_in_turn) != names.end();
}

std::size_t row_size(std::string_view text, char delimiter) {
  const auto line_end = [text](std::size_t from) { return std::min(text.find('\n', from), text.size()); };
  RowScanner scanner{delimiter, kMostSampledCells};
  for (std::size_t end = line_end(0);; end = line_end(end + 1)) {
    const RowScanner::Verdict verdict = scanner.scan(text.substr(0, end));
    if (verdict == RowScanner::Verdict::kWhole) return end;
    if (verdict == RowScanner::Verdict::kStrayQuote || end == text.size()) return line_end(0);
  }
}

// As in the summary above a bank statement: `Account:;DE12`.
bool starts_with_label(const SampleRow& row) { return row.cells.front().ends_with(':'); }

// The commonest width, and of those that tie the least. A single cell counts only if no row has more.
std::size_t usual_width(std::span<const SampleRow> rows) {
  std::map<std::size_t, std::size_t> counts{{1, 0}};
  for (const SampleRow& row : rows) {
    if (row.width > 1 && !starts_with_label(row)) ++counts[row.width];
  }
  return std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

template <typename Predicate>
bool has_column_where(std::span<const SampleRow> rows, std::size_t columns, Predicate holds) {
  for (std::size_t column = 0; column < columns; ++column) {
    const auto count = std::ranges::count_if(rows, [&](const SampleRow& row) {
      return column < row.cells.size() && holds(row.cells[column], column);
    });
    if (count > 0 && 2 * count >= std::ssize(rows)) return true;
  }
  return false;
}

bool is_header_of_numbers(std::span<const SampleRow> rows, std::size_t header, std::size_t width) {
  return header < rows.size() && rows[header].filled >= width && rows[header].has_names() &&
         has_numeric_column(rows.subspan(header + 1), width);
}

template <typename Predicate>
std::size_t count_leading(std::span<const SampleRow> rows, Predicate holds) {
  return static_cast<std::size_t>(std::ranges::find_if_not(rows, holds) - rows.begin());
}

// The first rows are remarks if a header follows them, and they start with # or hold a name and a value each.
std::size_t count_remarks(std::span<const SampleRow> rows, std::size_t width) {
  const std::size_t comments =
      count_leading(rows, [](const SampleRow& row) { return row.text.starts_with('#'); });
  if (comments > 0 && is_header_of_numbers(rows, comments, width)) return comments;
  const std::size_t pairs = count_leading(rows, [](const SampleRow& row) { return row.width <= 2; });
  if (pairs == 0 || !is_header_of_numbers(rows, pairs, width)) return 0;
  // They may also be the start of the table, unless an empty line parts them from it and they name other
  // things.
  const bool are_apart = rows[pairs].text.begin() > rows[pairs - 1].text.end() + 1;
  const std::vector<std::string>& names = rows[pairs].cells;
  const auto is_name = [&](const std::string& cell) { return place_of_name(cell, names) < names.size(); };
  return are_apart && std::ranges::none_of(rows.front().cells, is_name) ? pairs : 0;
}

}  // namespace

bool is_rule(std::string_view line) {
  return line.find("---") != std::string_view::npos &&
         line.find_first_not_of("-+: \r,;\t|") == std::string_view::npos;
}

bool SampleRow::has_names() const {
  // Columns after the first may be named by years, and a few by other numbers.
  std::size_t names = 0;
  std::size_t numbers = 0;
  for (const std::string& cell : cells) {
    const bool is_number = parse_integer(cell) && &cell != &cells.front();
    if (could_be_name(bare_name(cell)) || (is_number && is_year(cell))) {
      ++names;
    } else if (is_number) {
      ++numbers;
    }
  }
  return names + numbers == filled && names > 2 * numbers;
}

std::vector<SampleRow> sample_rows(std::string_view text, char delimiter, std::size_t most) {
  std::vector<SampleRow> rows;
  Buffer scratch;
  while (!text.empty() && rows.size() < most) {
    SampleRow row{.text = text.substr(0, row_size(text, delimiter))};
    text.remove_prefix(std::min(row.text.size() + 1, text.size()));
    for (std::size_t at = 0; at <= row.text.size();) {
      if (row.cells.emplace_back(trim(take_cell(row.text, at, delimiter).text(scratch))).empty()) continue;
      ++row.filled;
      row.width = row.cells.size();
    }
    if (row.filled > 0 && !is_rule(row.text)) rows.push_back(std::move(row));
  }
  return rows;
}

std::size_t place_of_name(std::string_view name, std::span<const std::string> names) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](std::string_view other) {
      return other.size() == name.size() && to_lower(other) == to_lower(name);
    });
  }
  return name.empty() ? names.size() : static_cast<std::size_t>(found - names.begin());
}

bool is_changed_header(const SampleRow& row, std::span<const std::string> names) {
  std::set<std::size_t> kept;
  bool has_moved = row.width > names.size();
  for (std::size_t i = 0; i < row.width; ++i) {
    const std::size_t place = place_of_name(row.cells[i], names);
    if (place == names.size()) continue;
    if (!kept.insert(place).second) return false;
    has_moved = has_moved || place != i;
  }
  if (row.width < 2 || !row.has_names() || std::ranges::equal(row.cells, names)) return false;
  // A row of data may well hold two of the names, or some of them in their old places.
  if (kept.size() == row.filled)
    return kept.size() > 1 && (row.filled == row.cells.size() || kept.size() > 2);
  return has_moved && (kept.size() == names.size() || (kept.size() > 2 && 2 * kept.size() > names.size()));
}

std::size_t count_titles(std::span<const SampleRow> rows) {
  const std::size_t usual = usual_width(rows);
  const auto is_title = [usual](const SampleRow& row) {
    if (row.text.starts_with("# ") && !row.has_names()) return true;
    if (row.filled >= usual) return false;
    return row.width == 1 || (usual > 2 && 2 * row.filled <= usual) || !row.has_names() ||
           starts_with_label(row) || (row.text.starts_with('#') && row.cells.size() < usual);
  };
  const auto titles = std::max(count_remarks(rows, usual), count_leading(rows, is_title));
  // If no header follows, the first row may be a poor one, and the others data.
  if (titles > kMostTitles || titles == rows.size()) return 0;
  // A table of one column, to which rows with more have been appended, is no title for those.
  if (titles > 1 && rows.front().cells.size() == 1 &&
      rows.front().cells.front() == rows[titles].cells.front())
    return 0;
  if (rows[titles].has_names()) return titles;
  return count_leading(rows.first(titles), [](const SampleRow& row) { return row.width <= 1; });
}

bool has_numeric_column(std::span<const SampleRow> rows, std::size_t columns) {
  return has_column_where(rows, columns, [](std::string_view cell, std::size_t) { return is_numeric(cell); });
}

std::size_t percent_that_fit(std::span<const SampleRow> rows, std::size_t columns) {
  const auto fit = std::ranges::count_if(rows, [columns](const SampleRow& row) {
    return row.width <= columns && 2 * row.cells.size() > columns && !row.text.starts_with("{\"");
  });
  return rows.empty() ? 100 : 100 * static_cast<std::size_t>(fit) / rows.size();
}

bool is_surely_header(const SampleRow& header, std::span<const SampleRow> rows, bool is_padded) {
  constexpr std::size_t kMostWords = 3;
  const std::vector<std::string>& names = header.cells;
  if (header.width < 2 || !header.has_names() || percent_that_fit(rows, names.size()) < 50) return false;
  // The frames of a stack trace have one cell, after a tab.
  const auto has_several = [](const SampleRow& row) { return row.filled > 1; };
  if (header.filled < 2 && 2 * std::ranges::count_if(rows, has_several) <= std::ssize(rows)) return false;
  // A name that comes again below is a value, such as the level of a log.
  const auto is_name_again = [&](std::string_view cell, std::size_t column) {
    return !cell.empty() && cell == names[column];
  };
  const auto differs = [&](const SampleRow& row) { return row.text != header.text; };
  if (std::ranges::all_of(rows, differs) && has_column_where(rows, names.size(), is_name_again)) return false;
  if (is_log_level(names[0].substr(0, names[0].find(' '))) &&
      to_upper(names[0].substr(0, 4)) == names[0].substr(0, 4)) {
    return false;
  }
  const bool has_years = has_run_of_years(names);
  const auto is_number_under_name = [&](std::string_view cell, std::size_t column) {
    return is_numeric(cell) &&
           (!is_numeric(names[column]) || (has_years && is_year(names[column]) && !is_year(cell)));
  };
  if (has_column_where(rows, names.size(), is_number_under_name)) return true;
  return std::ranges::all_of(names, [&](std::string_view name) {
    return count_words(name) <= (is_padded ? 1 : kMostWords) && !is_numeric(name) && !name.ends_with('.') &&
           name.find(": ") == std::string_view::npos;
  });
}

bool are_lines_of_log(std::span<const SampleRow> titles) {
  const auto starts_with_time = [](const SampleRow& row) {
    constexpr std::size_t kLongestTime = 24;
    const std::string_view start = row.text.substr(0, kLongestTime);
    return (is_digit(start.front()) || start.front() == '[') && contains_like(start, "99:99:99");
  };
  return std::ranges::count_if(titles, starts_with_time) > 1;
}

bool are_regular(std::span<const SampleRow> rows) {
  if (rows.size() < 2) return false;
  const std::size_t columns = rows.front().cells.size();
  // Log4j writes a comma before the milliseconds.
  const auto is_regular = [columns](const SampleRow& row) {
    return row.cells.size() == columns && !contains_like(row.text, ":99,999 ") &&
           row.text.find("{\"") == std::string_view::npos && !row.text.starts_with('[') &&
           row.cells.front().find("CEF:") == std::string::npos &&
           std::ranges::none_of(row.cells, is_log_level);
  };
  const auto is_like_log = [](const SampleRow& row) {
    return contains_like(row.cells.front(), "9:99:99") && count_words(row.cells.back()) > 1 &&
           !row.text.ends_with('"') && !row.text.ends_with("\"\r");
  };
  if (2 * std::ranges::count_if(rows, is_like_log) > std::ssize(rows)) return false;
  return columns > 2 && std::ranges::all_of(rows, is_regular) && has_numeric_column(rows, columns);
}

}  // namespace ep::formats

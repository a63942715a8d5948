#include "connect/formats/table/cells.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "connect/formats/logs/cursor.hpp"
#include "core/base/simd.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kNoQuote = std::string_view::npos;

std::size_t skip_padding(std::string_view row, std::size_t at, char delimiter) {
  while (at < row.size() && (row[at] == ' ' || row[at] == '\r') && row[at] != delimiter) ++at;
  return at;
}

bool ends_cell(std::string_view row, std::size_t at, char delimiter) {
  at = skip_padding(row, at, delimiter);
  return at == row.size() || row[at] == delimiter;
}

bool starts_cell(std::string_view row, std::size_t at, char delimiter) {
  while (at > 0 && row[at - 1] == ' ' && delimiter != ' ') --at;
  return at == 0 || row[at - 1] == delimiter;
}

// `at` is inside the quotes.
std::size_t find_closing_quote(std::string_view row, std::size_t at) {
  while ((at = row.find('"', at)) != kNoQuote && at + 1 < row.size() && row[at + 1] == '"') at += 2;
  return at;
}

// `inside` is the offset after the opening quote. Moves `at` only if it returns a cell.
[[gnu::noinline]] std::optional<Cell> take_cell_with_backslashes(std::string_view row, std::size_t inside,
                                                                 std::size_t& at, char delimiter) {
  const std::optional<std::string_view> raw = LineCursor{row.substr(inside)}.take_quoted();
  if (!raw || !ends_cell(row, inside + raw->size() + 1, delimiter)) return std::nullopt;
  at = skip_padding(row, inside + raw->size() + 1, delimiter) + 1;
  return Cell{.raw = *raw, .is_quoted = true, .has_backslashes = true};
}

// Most writers of TSV quote nothing, so a quote that starts a cell may meet one that ends a later cell. Each
// line is then as wide as the first, and as all of them together. A stack trace has tabs too, but to indent.
bool are_rows_of_tsv(std::string_view text) {
  std::ptrdiff_t cells = 0;
  for (std::size_t at = 0; at <= text.size(); ++cells) take_cell(text, at, '\t');
  const std::ptrdiff_t tabs = std::ranges::count(text.substr(0, text.find('\n')), '\t');
  const auto is_row = [tabs](const auto& line) {
    return line.empty() || std::ranges::count(line, '\t') == tabs;
  };
  return tabs > 0 && tabs + 1 >= cells && text.find("\n\t") == std::string_view::npos &&
         std::ranges::all_of(std::views::split(text, '\n'), is_row);
}

}  // namespace

std::string_view Cell::text(Buffer& scratch) const {
  if (!is_quoted || raw.find('"') == kNoQuote) return raw;
  scratch.clear();
  for (std::size_t at = 0; at < raw.size(); ++at) {
    const std::string_view pair = raw.substr(at, 2);
    if (has_backslashes ? pair == R"(\")" || pair == R"(\\)" : pair == R"("")") ++at;
    scratch.push_back(raw[at]);
  }
  return scratch.view();
}

Cell take_cell(std::string_view row, std::size_t& at, char delimiter) {
  const std::size_t begin = at;
  const std::size_t opening = skip_padding(row, begin, delimiter);
  const bool opens = opening < row.size() && row[opening] == '"';
  const std::size_t closing = opens ? find_closing_quote(row, opening + 1) : kNoQuote;
  const std::size_t end = std::min(row.find(delimiter, closing == kNoQuote ? begin : closing), row.size());
  at = end + 1;
  if (closing != kNoQuote && ends_cell(row, closing + 1, delimiter)) {
    return {.raw = row.substr(opening + 1, closing - opening - 1), .is_quoted = true};
  }
  if (const auto cell = opens ? take_cell_with_backslashes(row, opening + 1, at, delimiter) : std::nullopt) {
    return *cell;
  }
  return {.raw = row.substr(begin, end - begin), .is_unclosed = opens && closing == kNoQuote};
}

std::size_t find_end_of_simple_row(std::string_view text, char delimiter) {
  constexpr std::size_t kLongest = 16 * kKiB;  // A row that comes in pieces is searched anew after each.
  static const simd::Instructions instructions = simd::best_instructions();
  return simd::run(instructions, [text = text.substr(0, kLongest), delimiter]<typename Vector>() {
    Mask in_quotes = 0;
    Mask may_open = 1;
    for (std::size_t at = 0; at + kWindow <= text.size(); at += kWindow) {
      const Vector bytes{&text[at]};
      const Mask line_feeds = bytes.equal('\n');
      const Mask quotes = bytes.equal('"');
      const Mask before_opening = bytes.equal(delimiter) | quotes;
      in_quotes ^= Vector::prefix_xor(quotes);
      const Mask doubtful = in_quotes & (line_feeds | (quotes & ~(before_opening << 1 | may_open)));
      if (const Mask stops = line_feeds | doubtful; stops != 0) {
        return (lowest_bit(stops) & doubtful) == 0 ? at + first_bit(stops) : std::string_view::npos;
      }
      in_quotes = all_if(in_quotes >> (kWindow - 1) != 0);
      may_open = before_opening >> (kWindow - 1);
    }
    return std::string_view::npos;
  });
}

RowScanner::Verdict RowScanner::scan(std::string_view text) {
  const bool has_lines = in_quotes_;
  for (std::size_t at = scanned_;
       (at = in_quotes_ ? find_closing_quote(text, at) : text.find('"', at)) != kNoQuote; ++at) {
    if (in_quotes_ && has_lines && (!ends_cell(text, at + 1, delimiter_) || ++closed_cells_ > most_cells_)) {
      return Verdict::kStrayQuote;
    }
    in_quotes_ = !in_quotes_ && starts_cell(text, at, delimiter_);
  }
  scanned_ = text.size();
  if (in_quotes_) return Verdict::kOpen;
  const bool is_stray =
      has_lines && (has_too_many_cells(text) || (delimiter_ == '\t' && are_rows_of_tsv(text)));
  return is_stray ? Verdict::kStrayQuote : Verdict::kWhole;
}

bool RowScanner::has_too_many_cells(std::string_view row) const {
  for (std::size_t at = 0, count = 1; at <= row.size(); ++count) {
    const std::string_view raw = take_cell(row, at, delimiter_).raw;
    if (count > most_cells_ && skip_padding(raw, 0, delimiter_) < raw.size()) return true;
  }
  return false;
}

}  // namespace ep::formats

#include "connect/sink/csv_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::formats {
namespace {

// Makes a spreadsheet show a cell as text.
constexpr char kGuard = '\'';

bool looks_like_formula(std::string_view text) {
  // The full-width signs start a formula in East Asian locales.
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  if (text.empty() || is_letter(text.front()) || is_digit(text.front())) return false;
  if (text.front() == '\t' || text.front() == '\r') return true;
  const std::string_view start = trim(text);
  return std::any_of(kSigns.begin(), kSigns.end(),
                     [&](std::string_view sign) { return start.starts_with(sign); });
}

// Spreadsheets also split at semicolons and tabs. An empty string is quoted to tell it from null.
bool needs_quotes(std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == '"' || c == ';' || c == '\t' || c == '\n' || c == '\r';
  };
  return text.empty() || std::any_of(text.begin(), text.end(), is_special);
}

void append_field(Buffer& out, std::string_view text) {
  const bool quoted = needs_quotes(text);
  if (quoted) out.push_back('"');
  if (looks_like_formula(text)) out.push_back(kGuard);
  if (!quoted) return out.append(text);
  for (const char c : text) {
    if (c == '"') out.push_back('"');
    out.push_back(c);
  }
  out.push_back('"');
}

}  // namespace

std::vector<std::string> parse_csv_header(std::string_view text) {
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  std::vector<std::string> names(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size() && (quoted || (text[i] != '\n' && text[i] != '\r')); ++i) {
    if (text[i] == '"') {
      quoted = !quoted;
      if (quoted && i > 0 && text[i - 1] == '"') names.back() += '"';
    } else if (text[i] == ',' && !quoted) {
      names.emplace_back();
    } else {
      names.back() += text[i];
    }
  }
  for (std::string& name : names) {
    if (name.starts_with(kGuard) && looks_like_formula(std::string_view{name}.substr(1))) name.erase(0, 1);
  }
  return names;
}

CsvLayout::CsvLayout(const Options& options)
    : has_chosen_columns_(!options.columns.empty()),
      for_terminal_(options.for_terminal),
      columns_(options.existing.empty() ? options.columns : parse_csv_header(options.existing)),
      has_header_(!options.existing.empty()) {
  if (has_chosen_columns_ && columns_.names() != options.columns) {
    throw UsageError{"--columns differs from the header of the file that is appended to"};
  }
}

void CsvLayout::append(Buffer& out, std::string_view object) {
  if (has_chosen_columns_) release(out);
  const std::span<const std::string_view> cells = columns_.spread(object);
  const std::vector<std::string_view>& strays = columns_.strays();
  if (!strays.empty() && !has_chosen_columns_ &&
      (has_header_ || held_.would_burst(columns_.size() + strays.size()))) {
    throw RecordError{fmt::format("the CSV header has no column for {}; --columns names them in advance",
                                  excerpt(strays.front()))};
  }
  if (has_header_) return append_row(out, cells);
  columns_.add_strays();
  held_.add(object);
  if (held_.is_full(columns_.size())) release(out);
}

void CsvLayout::release(Buffer& out) {
  if (has_header_ || (held_.empty() && !has_chosen_columns_)) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (i > 0) out.push_back(',');
    append_text(out, columns_.names()[i]);
  }
  out.push_back('\n');
  has_header_ = true;
  for (std::size_t row = 0; row < held_.size(); ++row) append_row(out, columns_.spread(held_[row]));
  held_ = {};
}

void CsvLayout::append_row(Buffer& out, std::span<const std::string_view> cells) {
  // Readers skip a blank line, so that a row would be lost.
  if (cells.size() == 1 && json::is_null_or_missing(cells.front())) out.append(R"("")");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out.push_back(',');
    append_cell(out, cells[i]);
  }
  out.push_back('\n');
}

void CsvLayout::append_cell(Buffer& out, std::string_view raw) {
  switch (json::kind_of(raw)) {
    case json::Kind::kMissing:
    case json::Kind::kNull: return;
    case json::Kind::kBoolean:
    case json::Kind::kNumber: return out.append(raw);
    case json::Kind::kString: return append_text(out, json::unquote(raw, text_));
    case json::Kind::kArray:
    case json::Kind::kObject: return append_text(out, raw);
  }
}

void CsvLayout::append_text(Buffer& out, std::string_view text) const {
  if (for_terminal_) {
    append_field(out, printable(text));
  } else {
    append_field(out, text);
  }
}

void CsvLayout::save(StateWriter& out) const {
  out.flag(has_header_);
  columns_.save(out);
  held_.save(out);
}

void CsvLayout::restore(StateReader& in) {
  has_header_ = in.flag();
  columns_.restore(in);
  held_.restore(in);
}

}  // namespace ep::formats

#include "connect/sink/csv_text.hpp"

#include <algorithm>
#include <array>

#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/validate.hpp"

namespace ep::sink {
namespace {

// Makes a spreadsheet show a cell as text.
constexpr char kGuard = '\'';

bool looks_like_formula(std::string_view text) {
  // The full-width signs start a formula in East Asian locales.
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  if (text.empty() || is_letter(text.front()) || is_digit(text.front())) return false;
  if (text.front() == '\t' || text.front() == '\r') return true;
  // Money often comes in quotes, and a refund must stay a number.
  if (text.front() == '-' && text.find_first_not_of("0123456789.", 1) == std::string_view::npos &&
      !json::validate(text))
    return false;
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

// The offset of the first record after the last blank line that has one after it, or 0.
std::uint64_t find_last_section(const io::File& file) {
  std::uint64_t section = 0;
  bool quoted = false;
  int newlines = 0;  // In a row, outside quotes.
  std::array<char, 64 * kKiB> block;
  for (std::uint64_t offset = 0, size = 0;; offset += size) {
    size = file.read_at(offset, block);
    if (size == 0) break;
    for (std::size_t i = 0; i < size; ++i) {
      if (block[i] == '\r') continue;
      if (block[i] != '\n' && newlines > 1) section = offset + i;
      quoted ^= block[i] == '"';
      newlines = block[i] == '\n' && !quoted ? newlines + 1 : 0;
    }
  }
  return section;
}

}  // namespace

void append_csv_text(Buffer& out, std::string_view text) {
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

std::vector<std::string> read_last_csv_header(const io::File& file) {
  constexpr std::size_t kLongestHeader = 4 * kMiB;
  std::string text(std::min<std::uint64_t>(file.size(), kLongestHeader), '\0');
  text.resize(file.read_at(find_last_section(file), text));
  return text.empty() ? std::vector<std::string>{} : parse_csv_header(text);
}

}  // namespace ep::sink

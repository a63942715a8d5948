#include "core/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <vector>

#include "core/base/utf8.hpp"

namespace ep {
namespace {

// C1 controls, line separators, and the marks that make a terminal reorder what follows them.
bool is_hidden_control(char32_t c) {
  return (c >= 0x80 && c <= 0x9F) || c == 0x061C || c == 0x200E || c == 0x200F ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

void append_printable(std::string& out, std::string_view text, std::size_t& offset) {
  const std::size_t begin = offset;
  const char32_t c = utf8::next(text, offset);
  const bool invalid = c == utf8::kReplacement && offset == begin + 1;
  if (c == '\n') {
    out += "\\n";
  } else if (c == '\r') {
    out += "\\r";
  } else if (c == '\t') {
    out += "\\t";
  } else if (invalid || c < 0x20 || c == 0x7F) {
    out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[begin]));
  } else if (is_hidden_control(c)) {
    out += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(c));
  } else {
    out += text.substr(begin, offset - begin);
  }
}

// Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment).
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = to_lower(c);
  return result;
}

std::string to_upper(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = to_upper(c);
  return result;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

std::string printable(std::string_view text) { return excerpt(text, text.size()); }

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string out;
  std::size_t offset = 0;
  for (; offset < text.size() && limit > 0; --limit) append_printable(out, text, offset);
  return offset < text.size() ? out + "..." : out;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  if (count == 1) return fmt::format("1 {}", noun);
  const bool hisses = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", count, noun, hisses ? "es" : "s");
}

bool is_slip_for(std::string_view name, std::string_view other) {
  constexpr std::size_t kShortest = 5;
  if (name.size() > other.size() + 1 || other.size() > name.size() + 1) return false;
  const auto [here, there] =
      std::ranges::mismatch(name, other, [](char a, char b) { return to_lower(a) == to_lower(b); });
  if (here == name.end() && there == other.end()) return true;
  if ((here != name.end() && is_digit(*here)) || (there != other.end() && is_digit(*there))) return false;
  return name.size() >= kShortest && edit_distance(to_lower(name), to_lower(other)) == 1;
}

std::optional<std::string> nearest(std::string_view name, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestCompared = 200;
  const std::string wanted = to_lower(name.substr(0, kLongestCompared));
  const std::size_t tolerated = (wanted.size() + 2) / 3;
  std::optional<std::string> best;
  std::size_t best_distance = tolerated + 2;
  for (const std::string& candidate : candidates) {
    const std::string other = to_lower(std::string_view{candidate}.substr(0, kLongestCompared));
    std::size_t distance = edit_distance(wanted, other);
    if (distance >= std::max(wanted.size(), other.size())) continue;  // Nothing in common.
    if (distance > tolerated) {
      // "ship" for "shipment" is a likely slip, though a less likely one than any misspelling.
      const bool part = other.find(wanted) != std::string::npos || wanted.find(other) != std::string::npos;
      if (!part || std::min(wanted.size(), other.size()) < 3) continue;
      distance = tolerated + 1;
    }
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace ep

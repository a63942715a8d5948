// Splits a pattern into items, and refuses what Java refuses.
#include "sql/calendar/time_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/base/error.hpp"
#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

using Item = TimePattern::Item;

constexpr int kMaxWidth = 100;
constexpr int kMaxOptionalDepth = 16;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool simple_date_format_allows(char letter, int count) {
  return is_one_of(letter, "GyYMLwWDdFEuaHkKhmsSzZ") || (letter == 'X' && count <= 3);
}

bool date_time_formatter_allows(char letter, int count) {
  if (is_one_of(letter, "aFW")) return count == 1;
  if (is_one_of(letter, "dhHkKmsw")) return count <= 2;
  if (is_one_of(letter, "GMLQqEeZXx")) return count <= 5;
  if (is_one_of(letter, "yuYnNAg")) return count <= 19;
  switch (letter) {
    case 'D': return count <= 3;
    case 'z': return count <= 4;
    case 'S': return count <= 9;
    case 'c': return count <= 5 && count != 2;
    case 'V': return count == 2;
    case 'O':
    case 'v': return count == 1 || count == 4;
    case 'B': return count == 1 || count == 4 || count == 5;
    default: return false;
  }
}

// As HH:MM and HHMMss have, but not HH MM/dd.
bool has_month_for_minute(std::span<const Item> items) {
  const auto is_field = [](const Item& item) { return is_letter(item.letter); };
  for (auto hour = items.begin(); hour != items.end(); ++hour) {
    const auto month = std::find_if(hour + 1, items.end(), is_field);
    if (!is_one_of(hour->letter, "HhKk") || month == items.end() || month->letter != 'M' ||
        !month->is_number())
      continue;
    const auto next = std::find_if(month + 1, items.end(), is_field);
    if (hour[1].literal != " " || next == items.end() || !is_one_of(next->letter, "dyu")) return true;
  }
  return false;
}

class PatternReader {
 public:
  PatternReader(std::string_view pattern, bool simple) : pattern_(pattern), in_(pattern), simple_(simple) {}

  std::vector<Item> read() {
    while (!in_.at_end()) {
      const char c = in_.peek();
      if (is_letter(c)) {
        read_field();
        continue;
      }
      in_.accept(c);
      if (c == '\'') {
        read_quoted();
      } else if (!simple_ && is_one_of(c, "[]")) {
        add_bracket(c);
      } else if (!simple_ && is_one_of(c, "{}#")) {
        refuse(fmt::format("{0} is reserved; write '{0}'", c));
      } else {
        add_literal({&c, 1});
      }
    }
    while (depth_ > 0) add_bracket(']');
    return std::move(items_);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    throw RecordError{fmt::format("bad time format \"{}\": {}", excerpt(pattern_), problem)};
  }

  int read_run(char letter) {
    const std::size_t count = in_.take_while([&](char c) { return c == letter; }).size();
    if (count > kMaxWidth) refuse(fmt::format("too many letters {}", letter));
    return static_cast<int>(count);
  }

  void read_field() {
    const int width = simple_ ? 0 : read_run('p');
    const char letter = in_.peek();
    if (!is_letter(letter)) refuse("p must be followed by the field that it pads");
    const int count = read_run(letter);
    const auto allows = simple_ ? simple_date_format_allows : date_time_formatter_allows;
    if (allows(letter, count)) {
      items_.push_back({.letter = letter, .count = count, .width = width});
    } else if (allows(letter, 1) || allows(letter, 2)) {
      refuse(
          fmt::format("wrong number of letters in {}", std::string(static_cast<std::size_t>(count), letter)));
    } else {
      refuse(fmt::format("{0} is not a pattern letter; write '{0}' for the letter itself", letter));
    }
  }

  // Two quotes in a row are one, inside quoted text and outside it.
  void read_quoted() {
    if (in_.accept('\'')) return add_literal("'");
    while (true) {
      add_literal(in_.take_while([](char c) { return c != '\''; }));
      if (!in_.accept('\'')) refuse("a quote is not closed");
      if (!in_.accept('\'')) return;
      add_literal("'");
    }
  }

  void add_bracket(char bracket) {
    depth_ += bracket == '[' ? 1 : -1;
    if (depth_ < 0) refuse("] has no [ before it");
    if (depth_ > kMaxOptionalDepth) refuse(fmt::format("brackets nest more than {} deep", kMaxOptionalDepth));
    items_.push_back({.letter = bracket});
  }

  void add_literal(std::string_view text) {
    if (items_.empty() || items_.back().letter != 0) items_.emplace_back();
    items_.back().literal += text;
  }

  std::string_view pattern_;
  Scanner in_;
  bool simple_;
  std::vector<Item> items_;
  int depth_ = 0;
};

}  // namespace

bool TimePattern::Item::is_number() const {
  return is_one_of(letter, "yuYwWDdFHkKhmsSnNAg") || (is_one_of(letter, "MLQqec") && count <= 2);
}

TimePattern::TimePattern(std::string_view pattern, Dialect dialect)
    : text_(pattern),
      dialect_(dialect),
      items_(PatternReader{pattern, dialect == Dialect::kSimpleDateFormat}.read()) {}

bool TimePattern::uses(std::string_view letters) const {
  return std::any_of(items_.begin(), items_.end(),
                     [&](const Item& item) { return is_one_of(item.letter, letters); });
}

std::optional<std::string_view> TimePattern::find_slip(Use use) const {
  const auto is_strftime = [](const Item& before, const Item& item) {
    return before.literal.ends_with('%') && item.count == 1;
  };
  if (std::ranges::adjacent_find(items_, is_strftime) != items_.end())
    return "strftime formats are not understood";
  if (use == Use::kRead && uses("hK") && !uses("aH")) return "h needs an `a` for AM or PM; else write HH";
  if (uses("Y") && !uses("wyu")) return "Y is the year of a week; write yyyy";
  if (uses("D") && uses("ML") && !uses("d")) return "D is the day of the year; write dd";
  const bool needs_month = uses("yu") || (uses("d") && !uses("HhKks"));
  if (needs_month && uses("m") && !uses("MLDw")) return "m is the minute; write MM for the month";
  if (uses("m") && uses("S") && !uses("s")) return "S is the fraction of a second; write ss";
  if (has_month_for_minute(items_)) return "M is the month; write mm for the minute";
  return std::nullopt;
}

}  // namespace ep::calendar

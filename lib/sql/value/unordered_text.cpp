#include "sql/value/unordered_text.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/calendar/spellings.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/text.hpp"

namespace ep {
namespace {

constexpr std::size_t kDateSize = 10;  // Of "2024-02-20".
constexpr int kSomeLeapYear = 2024;    // For a date that has none.

// This spares most text a parser, and leaves out what sorts well, such as "2024/02/20 19:11" or
// "20240220T1911".
bool may_be_unordered_date(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  const auto has_digits = [&](std::size_t at, std::size_t count) {
    return at + count <= text.size() && std::ranges::all_of(text.substr(at, count), is_digit);
  };
  if (has_digits(0, 4) && has_digits(5, 2) && has_digits(8, 2) &&
      (text.size() == kDateSize || has_digits(kDateSize + 1, 2))) {
    // Only AM and PM upset this layout.
    return text.back() != 'Z' &&
           (text.find("AM") != std::string_view::npos || text.find("PM") != std::string_view::npos);
  }
  const auto is_separator = [](char c) { return c == ' ' || c == '/' || c == '.' || c == '-'; };
  return text.size() <= kLongest && !has_digits(0, 8) && std::ranges::any_of(text, is_separator) &&
         std::ranges::any_of(text, is_digit);
}

bool is_unordered_date(std::string_view text) {
  if (!may_be_unordered_date(text)) return false;
  const auto spelling = calendar::read_spelling(text, kSomeLeapYear, calendar::DateOrder::kDayFirst);
  if (const auto* const time = std::get_if<calendar::Timestamp>(&spelling)) {
    // Other years are more probably part of a version, such as 3.1.1234.
    const int year = calendar::to_fields(time->local).date.year;
    return year >= 1900 && year < 2100 && (text.size() <= kDateSize || !calendar::parse_timestamp(text));
  }
  return std::get<calendar::Unreadable>(spelling) == calendar::Unreadable::kAmbiguousYear &&
         text.find_first_of("/:") != std::string_view::npos;
}

// These sort well among themselves, but not among ISO dates.
bool is_other_than_iso_date(std::string_view text) {
  static const RE2 date{R"(^(19|20)\d\d([/.]\d\d[/.]\d\d|[01]\d[0-3]\d|-\d$))"};
  if (starts_like(text, "9999-99-99")) return is_unordered_date(text);
  return RE2::PartialMatch(text, date) || is_unordered_date(text);
}

// A time of day that always has two digits for the hour, and no AM or PM, sorts well.
bool is_unordered_clock(std::string_view text) {
  if (text.size() < 4 || (text[1] != ':' && (text[2] != ':' || to_lower(text.back()) != 'm'))) return false;
  static const RE2 clock{R"(\d\d?(:[0-5]\d){1,2}(\.\d+)?( ?[AaPp][Mm])?)"};
  return RE2::FullMatch(text, clock);
}

bool has_separators(std::string_view text) {
  static const RE2 number{R"(-?(\d+,\d+|\d{1,3}(,\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+,\d+))"};
  return text.find(',') != std::string_view::npos && RE2::FullMatch(text, number);
}

bool has_spaces_between_thousands(std::string_view text) {
  static const RE2 number{R"(-?\d{1,3}([ \x{A0}\x{202F}]\d{3})+([.,]\d+)?)"};
  return is_digit(text.back()) && text.find_first_of(" \xC2\xE2") <= 4 && RE2::FullMatch(text, number);
}

// Only the commonest units count, because a code such as 12A or 5G is rightly text.
bool has_unit(std::string_view text) {
  if ((is_digit(text.front()) && is_digit(text.back())) || (text.front() >= 'a' && text.front() <= 'z'))
    return false;
  static const RE2 quantity = [] {
    constexpr std::string_view kSpace = R"([ \x{A0}]?)";
    constexpr std::string_view kNumber = R"(\d([\d,.]*\d)?)";
    constexpr std::string_view kCurrency = R"([A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR)";
    constexpr std::string_view kUnit = "%|[kKMGT]i?B|[KMGT]i| B|k|[km]g|[kcm]m|°[CF]";
    // With more digits, one that ends in d may be a hash.
    constexpr std::string_view kDuration =
        R"((\d\d?(\.\d+)?|180|365) ?d|\d+(\.\d+)? ?(ns|[uµμ]s|ms|s|sec|m|min|h))";
    return RE2{fmt::format(R"([-(]?({2}){0}-?{1}[kKMB]?\)?|-?{1}{0}({2}|{3})|-?(({4}) ?)+)", kSpace, kNumber,
                           kCurrency, kUnit, kDuration)};
  }();
  return RE2::FullMatch(text, quantity);
}

// Empty if the value has an order.
std::string_view way_out(Value value) {
  constexpr std::size_t kLongestQuantity = 32;
  if (value.type() != Type::kString || !value.is_loose()) return {};
  const std::string_view text = value.text();
  if (is_unordered_date(text))
    return "such dates do not sort as text; use _ep.time, or TO_TIMESTAMP with a format";
  if (text.empty() || text.size() > kLongestQuantity || text.back() == 'Z') return {};
  if (std::ranges::none_of(text, is_digit)) return {};
  if (is_unordered_clock(text))
    return "such times do not sort as text; use _ep.time, or TO_TIMESTAMP with a format";
  if (has_separators(text))
    return "its comma makes it text; for a table, give ep-source --decimal point or comma, or else use "
           "REPLACE";
  if (has_spaces_between_thousands(text)) return "its spaces make it text; take them out with REGEXP_REPLACE";
  if (has_unit(text)) return "its unit makes it text; take the number out with REGEXP_EXTRACT";
  return {};
}

}  // namespace

bool stands_for_nothing(Value value) {
  constexpr std::array<std::string_view, 10> kBlanks{"",   "-",   "?",    "n/a",  "#n/a",
                                                     "na", "nan", "none", "null", "unknown"};
  constexpr std::size_t kLongest = 8;
  return value.type() == Type::kString && value.text().size() <= kLongest &&
         std::ranges::count(kBlanks, to_lower(trim(value.text()))) > 0;
}

void refuse_beside_time(Value text, Value time, calendar::Zone zone) {
  const std::string_view other = time.text();
  const bool may_be_clock = starts_like(other, "99:99");
  if (may_be_clock && time.is_loose() && is_unordered_clock(text.text()))
    throw RecordError{fmt::format("cannot order {} as text; write such a time as 09:30", show(text))};
  if (other.size() < kDateSize || other[4] != '-') return;
  const bool is_mark = text.is_loose() && stands_for_nothing(text);
  const bool is_literal_date = !text.is_loose() && time.is_loose() && is_other_than_iso_date(text.text());
  if ((!is_mark && !is_literal_date) || !spells_time(time.loose(), zone)) return;
  throw RecordError{fmt::format("cannot order {} and a time; {}", show(text),
                                is_mark ? "make it NULL with NULLIF" : "write such a date as 2024-03-01")};
}

bool is_unordered_text(Value value) { return !way_out(value).empty(); }

void refuse_unordered_text(Value value) {
  if (const std::string_view advice = way_out(value); !advice.empty())
    throw RecordError{fmt::format("cannot order {}, since {}", show(value), advice)};
}

}  // namespace ep

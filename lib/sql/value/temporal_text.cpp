#include "sql/value/temporal_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/base/error.hpp"
#include "sql/calendar/scanner.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/text.hpp"

namespace ep {
namespace {

// Positions in "2024-02-20T19:11:41.123456789".
constexpr std::size_t kSeparatorAt = 10;
constexpr std::size_t kPointAt = 19;
constexpr std::size_t kLongestFields = 29;

struct IsoDuration {
  Int128 months = 0;
  Int128 nanos = 0;
  bool ends_in_months = false;  // Tells "P0M" from "P0D".
};

bool may_be_duration(std::string_view text) { return text.starts_with('P') || text.starts_with("-P"); }

bool may_be_timestamp(std::string_view text) { return text.size() > kSeparatorAt && text[4] == '-'; }

// Each amount may have a sign of its own, as Java writes it: "PT-1H-30M".
std::optional<IsoDuration> parse_iso_duration(std::string_view text) {
  if (!may_be_duration(text)) return std::nullopt;
  calendar::Scanner in{text};
  const int sign = in.sign();
  in.accept('P');
  IsoDuration total;
  bool has_amount = false;
  const auto read = [&](char unit, int months, Int128 seconds) {
    calendar::Scanner ahead = in;
    const int direction = sign * ahead.sign();
    Int128 amount = 0;
    if (!ahead.number(amount, 1, 15)) return;
    const int fraction = unit == 'S' && ahead.accept_any(".,") ? ahead.nanoseconds() : 0;
    if (!ahead.accept(unit)) return;
    total.months += direction * amount * months;
    total.nanos += direction * ((amount * seconds * calendar::kNanosPerSecond) + fraction);
    total.ends_in_months = months > 0;
    has_amount = true;
    in = ahead;
  };
  read('Y', 12, 0);
  read('M', 1, 0);
  read('W', 0, 604'800);
  read('D', 0, 86'400);
  if (in.accept('T')) {
    has_amount = false;
    read('H', 0, 3600);
    read('M', 0, 60);
    read('S', 0, 1);
  }
  return has_amount && in.at_end() ? std::optional{total} : std::nullopt;
}

// Starts with P, so that a code such as "P1D" stays among its like. A month has its average length.
std::string_view duration_key(const IsoDuration& duration, Buffer& scratch) {
  constexpr Int128 kNanosPerMonth = Int128{2'629'746} * calendar::kNanosPerSecond;
  const Int128 bias = 5 * power_of_ten(32);  // Makes every length positive, with 33 digits.
  constexpr std::size_t kSize = 34;
  fmt::format_to_n(scratch.room(kSize), kSize, "P{}",
                   bias + (duration.months * kNanosPerMonth) + duration.nanos);
  scratch.commit(kSize);
  return scratch.view();
}

// Where the digits end, if the text is laid out as "2024-02-20T19:11:41" with up to nine fraction digits, and
// else 0. Such fields sort as text, except for 24:00 and a leap second, which carry over.
std::size_t end_of_fixed_fields(std::string_view text) {
  if (text.size() < kPointAt || text[4] != '-' || text[7] != '-' || is_digit(text[kSeparatorAt]) ||
      text[13] != ':' || text[16] != ':' || !is_digit(text[18]) || text[17] == '6' ||
      (text[11] == '2' && text[12] == '4')) {
    return 0;
  }
  if (text.size() == kPointAt || text[kPointAt] != '.') return kPointAt;
  std::size_t end = kPointAt + 1;
  while (end < std::min(text.size(), kLongestFields) && is_digit(text[end])) ++end;
  return end;
}

std::string_view without_trailing_zeros(std::string_view fields) {
  while (fields.size() > kPointAt && (fields.back() == '0' || fields.back() == '.')) fields.remove_suffix(1);
  return fields;
}

// The ISO spelling in UTC, without the Z, so that it sorts rightly among dates too.
std::optional<std::string_view> timestamp_key(std::string_view text, calendar::Zone zone, Buffer& scratch) {
  const std::size_t end = end_of_fixed_fields(text);
  const bool is_utc = end == text.size() ? zone.is_fixed() && zone.offset_at({}).count() == 0
                                         : end > 0 && text.substr(end) == "Z";
  if (is_utc && (text[kSeparatorAt] == 'T' || text[kSeparatorAt] == ' ')) {
    scratch.append(text.substr(0, end));
    scratch.data()[kSeparatorAt] = 'T';
  } else {
    const std::optional<Value> time = parse_temporal(text, zone);
    if (!time || !is_timestamp(time->type())) return std::nullopt;
    const EventTime instant = instant_in(*time, zone);
    if (!calendar::is_in_range(instant)) {
      // A zone can move the placeholders 0001-01-01 and 9999-12-31 beyond all other times.
      scratch.append(instant < EventTime{} ? "0000 " : "9999-13 ");
      scratch.append(text);
      return scratch.view();
    }
    append_iso_text(scratch, Value::timestamp(calendar::LocalTime{instant.time_since_epoch()}, 0));
  }
  return without_trailing_zeros(scratch.view());
}

bool is_laid_out_as_date(std::string_view text) {
  return text.size() == kSeparatorAt && starts_like(text, "9999-99-99");
}

// A date stands for its midnight.
std::optional<std::string_view> date_key(std::string_view text, calendar::Zone zone, Buffer& scratch) {
  constexpr std::string_view kMidnight = "T00:00:00";
  std::array<char, kPointAt> timestamp{};
  std::ranges::copy(kMidnight, std::ranges::copy(text, timestamp.begin()).out);
  return timestamp_key({timestamp.data(), timestamp.size()}, zone, scratch);
}

}  // namespace

Value read_as_interval(Value value) {
  const auto duration = value.type() == Type::kString ? parse_iso_duration(value.text()) : std::nullopt;
  if (!duration || (duration->months != 0 && duration->nanos != 0)) return value;
  try {
    return duration->months != 0 || duration->ends_in_months
               ? Value::month_interval(duration->months)
               : Value::time_interval(Duration{duration->nanos});
  } catch (const RecordError&) {
    return value;  // It is too long for an interval, and may well be a code.
  }
}

bool are_written_alike(std::string_view a, std::string_view b, calendar::Zone zone) {
  const std::size_t end = a.size() == b.size() ? end_of_fixed_fields(a) : 0;
  if (end == 0 || end_of_fixed_fields(b) != end || a[kSeparatorAt] != b[kSeparatorAt]) return false;
  if (end == a.size()) return zone.is_fixed();
  if (end + 1 == a.size()) return a.back() == 'Z' && b.back() == 'Z';
  return (a[end] == '+' || a[end] == '-') && a.substr(end) == b.substr(end);
}

int compare_strings(Value a, Value b, calendar::Zone zone) {
  const std::string_view x = a.text();
  const std::string_view y = b.text();
  // Two dates sort as text.
  const auto may_be_temporal = [](std::string_view text) {
    return may_be_timestamp(text) || may_be_duration(text);
  };
  if (!(a.is_loose() || b.is_loose()) || !(may_be_temporal(x) || may_be_temporal(y))) return x.compare(y);
  thread_local std::array<Buffer, 2> scratch;
  const std::optional<std::string_view> first = temporal_key(a.loose(), zone, scratch[0]);
  const std::optional<std::string_view> second = temporal_key(b.loose(), zone, scratch[1]);
  return first && second ? first->compare(*second) : x.compare(y);
}

bool spells_time(Value value, calendar::Zone zone) {
  thread_local Buffer scratch;
  return value.type() == Type::kString && temporal_key(value, zone, scratch);
}

std::optional<std::string_view> temporal_key(Value string, calendar::Zone zone, Buffer& scratch) {
  if (!string.is_loose()) return std::nullopt;
  scratch.clear();
  if (may_be_timestamp(string.text())) return timestamp_key(string.text(), zone, scratch);
  if (is_laid_out_as_date(string.text())) return date_key(string.text(), zone, scratch);
  const std::optional<IsoDuration> duration = parse_iso_duration(string.text());
  return duration ? std::optional{duration_key(*duration, scratch)} : std::nullopt;
}

}  // namespace ep

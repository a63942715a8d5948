// Reads a time by a pattern, in two steps as Java does: collect the fields, then work out what they mean.
#include <algorithm>

#include "sql/calendar/scanner.hpp"
#include "sql/calendar/time_pattern.hpp"

namespace ep::calendar {
namespace {

using Dialect = TimePattern::Dialect;
using Item = TimePattern::Item;
using Field = std::optional<std::int64_t>;

// SimpleDateFormat takes a two-digit year for one of the last 80 or the next 20. A replay must not depend on
// the day it is run, so that window stands still here.
constexpr int kSimpleCenturyStart = 1946;
constexpr int kMaxDigits = 18;

struct Fields {
  Field year, month, day, day_of_year, week_year, week, iso_weekday;
  Field hour, hour_of_half, half_of_day, minute, second, nanosecond, nano_of_day;
  std::optional<WrittenZone> zone;
};

class FieldReader {
 public:
  FieldReader(std::string_view text, Dialect dialect)
      : in_(text), dialect_(dialect), lenient_(dialect == Dialect::kSimpleDateFormat) {}

  const Fields& fields() const { return fields_; }
  bool is_done() const { return lenient_ || in_.at_end(); }

  bool read(std::span<const Item> items) {
    while (!items.empty()) {
      const Item& item = items.front();
      items = items.subspan(1);
      if (item.letter == '[') {
        const std::size_t size = section_size(items);
        if (FieldReader attempt = *this; attempt.read(items.first(size))) *this = attempt;
        items = items.subspan(size + 1);
      } else if (!(item.letter == 0 ? in_.accept(item.literal) : read_field(item, items))) {
        return false;
      }
    }
    return true;
  }

 private:
  static std::size_t section_size(std::span<const Item> items) {
    std::size_t size = 0;
    for (int depth = 0; items[size].letter != ']' || depth > 0; ++size) {
      if (items[size].letter == '[') ++depth;
      if (items[size].letter == ']') --depth;
    }
    return size;
  }

  bool set(Field& field, Field value) const {
    if (!value || (!lenient_ && field && field != value)) return false;
    field = value;
    return true;
  }

  bool read_field(const Item& item, std::span<const Item> later) {
    if (lenient_ || item.width > 0) in_.skip_blanks();
    if (item.is_number()) return read_number(item, later);
    switch (item.letter) {
      case 'M':
      case 'L': return set(fields_.month, read_name(kMonthNames, item.count));
      case 'E':
      case 'e':
      case 'c': return set(fields_.iso_weekday, read_name(kWeekdayNames, item.count));
      case 'a': return set(fields_.half_of_day, read_half_of_day());
      case 'G': return accept_word("AD") || accept_word("Anno Domini");
      case 'Q':
      case 'q': return in_.accept('Q') && in_.accept_any("1234");
      case 'B': return false;
      default: return read_zone(item);
    }
  }

  bool accept_word(std::string_view word) {
    return dialect_ == Dialect::kDateTimeFormatter ? in_.accept(word) : in_.accept_ignoring_case(word);
  }

  Field read_half_of_day() {
    if (accept_word("AM")) return 0;
    if (accept_word("PM")) return 1;
    return std::nullopt;
  }

  Field read_name(std::span<const std::string_view> names, int count) {
    if (dialect_ != Dialect::kDateTimeFormatter) return in_.name(names);
    const std::size_t letters = count == 5 ? 1 : 3;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (in_.accept(count == 4 ? names[i] : names[i].substr(0, letters))) return i + 1;
    }
    return std::nullopt;
  }

  bool read_zone(const Item& item) {
    const std::string_view text = in_.rest();
    fields_.zone = dialect_ == Dialect::kEventTime ? in_.zone_or_capitals() : in_.zone();
    if (!fields_.zone || dialect_ == Dialect::kEventTime) return fields_.zone.has_value();
    const std::string_view taken = text.substr(0, text.size() - in_.rest().size());
    const bool has_colon = taken.find(':') != std::string_view::npos;
    const bool is_offset = !is_letter(taken.front());
    switch (item.letter) {
      case 'Z':
        if (lenient_) return !is_offset || taken.size() == 5;
        if (item.count < 4) return is_offset && taken.size() == 5;
        return item.count == 4 ? taken.starts_with("GMT") : taken == "Z" || (is_offset && has_colon);
      case 'X':
      case 'x':
        if (!is_offset) return item.letter == 'X' && taken == "Z";
        if (item.count == 1) return lenient_ ? read_whole_hours(taken) : !has_colon;
        return taken.size() > 3 && has_colon == (item.count % 2 == 1);
      default: return true;
    }
  }

  // SimpleDateFormat's X stops after the hours.
  bool read_whole_hours(std::string_view offset) {
    fields_.zone = Scanner{offset.substr(0, 3)}.zone();
    return true;
  }

  // The fewest and the most digits that DateTimeFormatter takes for a field.
  static std::pair<int, int> digit_range(const Item& item) {
    switch (item.letter) {
      case 'S': return {item.count, item.count};
      case 'D': return {item.count, 3};
      case 'n':
      case 'N':
      case 'A':
      case 'g': return {item.count, kMaxDigits};
      case 'y':
      case 'u':
      case 'Y': return {item.count, item.count == 2 ? 2 : std::clamp(item.count, 4, kMaxDigits)};
      default: return {item.width > 0 ? 1 : item.count, 2};
    }
  }

  bool read_number(const Item& item, std::span<const Item> later) {
    auto [least, most] = digit_range(item);
    if (lenient_) {
      least = 1;
      most = !later.empty() && later.front().is_number() ? std::min(item.count, 9) : 9;
    } else if (least < most) {
      // In "Hmm", the hour leaves two digits for the minute.
      int available = in_.digits_ahead();
      for (; !later.empty() && later.front().is_number(); later = later.subspan(1)) {
        available -= later.front().count;
      }
      most = std::clamp(available, least, most);
    }
    const std::size_t size_before = in_.rest().size();
    std::int64_t number = 0;
    if (!in_.number(number, least, std::min(most, kMaxDigits))) return false;
    return store(item, number, size_before - in_.rest().size());
  }

  std::int64_t full_year(const Item& item, std::int64_t number, std::size_t digits) const {
    if (!lenient_) return item.count == 2 ? 2000 + number : number;
    if (item.count > 2 || digits != 2) return number;
    return kSimpleCenturyStart + floor_mod(number - kSimpleCenturyStart, 100);
  }

  bool store(const Item& item, std::int64_t number, std::size_t digits) {
    switch (item.letter) {
      case 'u':
        if (lenient_) return number <= 7 && set(fields_.iso_weekday, number);
        [[fallthrough]];
      case 'y': return set(fields_.year, full_year(item, number, digits));
      case 'Y': return set(fields_.week_year, full_year(item, number, digits));
      case 'M':
      case 'L': return set(fields_.month, number);
      case 'd': return set(fields_.day, number);
      case 'D': return set(fields_.day_of_year, number);
      case 'w': return number > 0 && number <= 53 && set(fields_.week, number);
      case 'e':
      case 'c': return number <= 7 && set(fields_.iso_weekday, ((number + 5) % 7) + 1);
      case 'H': return set(fields_.hour, number);
      case 'k': return set(fields_.hour, number == 24 ? 0 : number);
      case 'K': return number <= 11 && set(fields_.hour_of_half, number);
      case 'h': return number <= 12 && set(fields_.hour_of_half, number == 12 ? 0 : number);
      case 'm': return set(fields_.minute, number);
      case 's': return set(fields_.second, number);
      case 'S':
        return set(fields_.nanosecond,
                   number * nanos_per_digit(lenient_ ? std::max(3, static_cast<int>(digits)) : item.count));
      case 'n': return number < kNanosPerSecond && set(fields_.nanosecond, number);
      case 'A': return number < kSecondsPerDay * 1000 && set(fields_.nano_of_day, number * 1'000'000);
      case 'N': return number < kNanosPerDay && set(fields_.nano_of_day, number);
      default: return true;  // Quarters and weeks of the month settle nothing.
    }
  }

  Scanner in_;
  Dialect dialect_;
  bool lenient_;
  Fields fields_;
};

bool is_year(std::int64_t year) { return year >= kFirstYear && year <= kLastYear; }

std::int64_t day_in_week(std::int64_t year, const Fields& fields) {
  return first_week_start(static_cast<int>(year), kAmericanWeeks) + (7 * (fields.week.value_or(1) - 1)) +
         (fields.iso_weekday.value_or(7) % 7);
}

// A lenient Calendar would carry what is too large for its field over into the next, and so take 12/25/2026
// as dd/MM/yyyy for a day in 2028. Here that does not fit.
std::optional<LocalTime> resolve_simply(const Fields& fields, int default_year) {
  const std::int64_t year = fields.week_year.value_or(fields.year.value_or(default_year));
  if (!is_year(year)) return std::nullopt;
  const auto narrow = [](Field field, int absent) { return static_cast<int>(field.value_or(absent)); };
  Date date{static_cast<int>(year), narrow(fields.month, 1), narrow(fields.day, 1)};
  if (fields.week_year || (fields.week && !fields.day)) {
    date = date_of(day_in_week(year, fields));
  } else if (fields.day_of_year) {
    date = date_of(day_number(Date{date.year, 1, 1}) + *fields.day_of_year - 1);
    if (date.year != year) return std::nullopt;
  }
  const int hour = narrow(fields.hour, narrow(fields.hour_of_half, 0) + (12 * narrow(fields.half_of_day, 0)));
  if (fields.half_of_day && hour % 24 / 12 != fields.half_of_day) return std::nullopt;
  return checked_local_time(
      {date, hour, narrow(fields.minute, 0), narrow(fields.second, 0), narrow(fields.nanosecond, 0)});
}

std::optional<Date> resolve_date(const Fields& fields, int default_year, Dialect dialect) {
  if (fields.week_year && fields.week && fields.iso_weekday && is_year(*fields.week_year)) {
    return date_of(day_in_week(*fields.week_year, fields));
  }
  Date date{static_cast<int>(std::min<std::int64_t>(fields.year.value_or(default_year), kLastYear + 1)),
            static_cast<int>(fields.month.value_or(1)), static_cast<int>(fields.day.value_or(1))};
  if (!is_valid(Date{date.year, date.month, 1}) || date.day > 31) return std::nullopt;

  const bool has_year = fields.year || dialect == Dialect::kEventTime;
  const bool is_complete = has_year && fields.month && fields.day;
  if (is_complete && dialect == Dialect::kDateTimeFormatter) {
    date.day = std::min(date.day, days_in_month(date.year, date.month));
  }
  if (has_year && fields.day_of_year) {
    const Date counted = date_of(day_number(Date{date.year, 1, static_cast<int>(*fields.day_of_year)}));
    if (counted.year != date.year || (is_complete && counted != date)) return std::nullopt;
    if (fields.month.value_or(counted.month) != counted.month) return std::nullopt;
    return counted;
  }
  if (is_complete && fields.iso_weekday && fields.iso_weekday != iso_weekday(day_number(date))) {
    return std::nullopt;
  }
  return date;
}

std::optional<LocalTime> resolve(const Fields& fields, int default_year, Dialect dialect) {
  const std::optional<Date> date = resolve_date(fields, default_year, dialect);
  if (!date || fields.second > 59) return std::nullopt;
  // An hour of the half day says nothing without AM or PM.
  std::int64_t hour = fields.hour.value_or(0);
  if (fields.half_of_day) {
    if (!fields.hour && fields.hour_of_half) hour = (*fields.half_of_day * 12) + *fields.hour_of_half;
    if (fields.hour && hour % 24 / 12 != fields.half_of_day) return std::nullopt;
  }
  const auto narrow = [](Field field) { return static_cast<int>(field.value_or(0)); };
  const std::optional<LocalTime> time = checked_local_time(
      {*date, narrow(hour), narrow(fields.minute), narrow(fields.second), narrow(fields.nanosecond)});
  if (time && fields.nano_of_day) return midnight(day_number(*date)) + Duration{*fields.nano_of_day};
  return time;
}

}  // namespace

std::optional<Timestamp> TimePattern::parse(std::string_view text, int default_year) const {
  FieldReader reader{text, dialect_};
  if (!reader.read(items_) || !reader.is_done()) return std::nullopt;
  const Fields& fields = reader.fields();
  const std::optional<LocalTime> local = dialect_ == Dialect::kSimpleDateFormat
                                             ? resolve_simply(fields, default_year)
                                             : resolve(fields, default_year, dialect_);
  if (!local || !is_in_range(*local)) return std::nullopt;
  return Timestamp{*local, fields.zone, fields.hour || fields.hour_of_half || fields.nano_of_day};
}

}  // namespace ep::calendar

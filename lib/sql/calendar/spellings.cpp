#include "sql/calendar/spellings.hpp"

#include <utility>

#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

// All spellings are an optional weekday, a date, an optional time, and then a zone and a year in any order.
class SpellingReader {
 public:
  SpellingReader(std::string_view text, DateOrder order) : in_(text), order_(order) {}

  std::variant<Timestamp, Unreadable> read(std::optional<int> default_year) {
    if (!read_date() || !read_time()) return Unreadable::kUnknownSpelling;
    read_ending();
    if (!in_.at_end()) return Unreadable::kUnknownSpelling;
    if (ambiguity_) return *ambiguity_;
    if (!has_year_) {
      if (!has_time_) return Unreadable::kUnknownSpelling;
      if (!default_year) return Unreadable::kNoYear;
      fields_.date.year = *default_year;
    }
    const std::optional<LocalTime> local = checked_local_time(fields_);
    if (!local) return Unreadable::kNoSuchTime;
    if (!offset_ && has_zone_name_ && !named_zone_) return Unreadable::kUnknownSpelling;
    return Timestamp{*local, offset_ ? offset_ : named_zone_, has_time_, order_shown_};
  }

 private:
  void skip_separators() {
    in_.take_while([](char c) { return c == ' ' || c == '\t' || c == ',' || c == '.'; });
  }

  bool read_year() {
    has_year_ = in_.digits_ahead() == 4 && in_.number(fields_.date.year, 4, 4);
    return has_year_;
  }

  bool read_day() {
    if (in_.digits_ahead() > 2 || !in_.number(fields_.date.day, 1, 2)) return false;
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (in_.accept(ordinal)) break;
    }
    return true;
  }

  bool read_month_name() {
    const std::optional<int> month = in_.accept("Sept ") ? 9 : in_.name(kMonthNames);
    if (month) fields_.date.month = *month;
    return month.has_value();
  }

  bool read_date() {
    const bool has_weekday = in_.name(kWeekdayNames).has_value();
    if (has_weekday) skip_separators();
    if (read_month_name()) return read_date_after_month();
    if (in_.digits_ahead() >= 8) return read_basic_date();
    if (read_year()) return read_date_after_year();
    return read_day() && read_date_after_day(has_weekday);
  }

  // "Feb 20, 2024", "Feb  3"
  bool read_date_after_month() {
    if (!in_.accept_any("-/")) skip_separators();
    if (!read_day()) return false;
    const Scanner after_day = in_;
    if (!in_.accept_any("-/")) skip_separators();
    if (!read_year()) in_ = after_day;
    return true;
  }

  // "20240220", "20240220T191141.123", "20240220191141", "20240220191141123"
  bool read_basic_date() {
    Date& date = fields_.date;
    const int digits = in_.digits_ahead();
    has_year_ = in_.number(date.year, 4, 4) && in_.number(date.month, 2, 2) && in_.number(date.day, 2, 2);
    if (in_.at_end()) return true;
    if (digits == 8 && !in_.accept_any("T-_ ")) return false;
    has_time_ = digits == 8 && in_.clock(fields_);
    if (has_time_) return true;
    has_time_ = in_.number(fields_.hour, 2, 2) && in_.number(fields_.minute, 2, 2);
    if (in_.number(fields_.second, 2, 2) && (digits == 17 || in_.accept_any(".,"))) {
      fields_.nanosecond = in_.nanoseconds();
    }
    return has_time_;
  }

  // "2024/02/20", "2024-Feb-20"
  bool read_date_after_year() {
    const char separator = in_.peek();
    if (!in_.accept_any("-/. ")) return false;
    const bool has_month = read_month_name() || (separator != ' ' && in_.number(fields_.date.month, 1, 2));
    return has_month && in_.accept(separator) && read_day();
  }

  // "20 Feb 2024", "20/Feb/2024", "Tuesday, 20-Feb-24", "20/02/2024", "02/20/2024"
  bool read_date_after_day(bool has_weekday) {
    Date& date = fields_.date;
    const char separator = in_.peek();
    if (!in_.accept_any("-/. ")) return false;
    if (separator != ' ' && in_.number(date.month, 1, 2)) {
      settle_order();
      if (!in_.accept(separator)) return false;
      if (read_year()) return true;
      // "03/04/25" may also begin with its year. With dots and no time, it is more probably a version.
      ambiguity_ = Unreadable::kAmbiguousYear;
      return in_.number(date.year, 2, 2) && (separator != '.' || in_.peek() == ' ');
    }
    if (!read_month_name()) return false;
    const Scanner after_month = in_;
    if (!in_.accept_any("-/")) skip_separators();
    if (read_year()) return true;
    if (Scanner ahead = in_; ahead.number(date.year, 2, 2) && ahead.peek() != ':') {
      in_ = ahead;
      date.year += date.year < 50 ? 2000 : 1900;  // As RFC 2822 has it.
      if (!has_weekday) ambiguity_ = Unreadable::kAmbiguousYear;
      has_year_ = true;
      return true;
    }
    in_ = after_month;
    return true;
  }

  // The date's first number has been taken for its day, and the second for its month.
  void settle_order() {
    Date& date = fields_.date;
    if (date.day > 12) order_shown_ = DateOrder::kDayFirst;
    if (date.month > 12) order_shown_ = DateOrder::kMonthFirst;
    const DateOrder order = order_shown_ == DateOrder::kUnknown ? order_ : order_shown_;
    if (order == DateOrder::kMonthFirst) {
      std::swap(date.day, date.month);
    } else if (order != DateOrder::kDayFirst && date.day != date.month) {
      ambiguity_ = Unreadable::kAmbiguousOrder;
    }
  }

  bool read_time() {
    if (has_time_ || in_.at_end()) return true;
    if (!in_.accept_any("Tt:_-")) skip_separators();
    if (in_.accept("at ") || in_.accept("@ ") || in_.accept("- ")) in_.skip_blanks();
    has_time_ = in_.clock(fields_);
    if (!has_time_) return false;

    Scanner ahead = in_;
    if (!ahead.skip_blanks()) ahead.accept("\u202F");  // The narrow space that newer libraries put here.
    const std::string_view word = ahead.take_while(is_letter);
    const bool afternoon = equals_ignoring_case(word, "PM");
    if (!afternoon && !equals_ignoring_case(word, "AM")) return true;
    in_ = ahead;
    if (fields_.hour > 12) return afternoon;
    fields_.hour = (fields_.hour % 12) + (afternoon ? 12 : 0);
    return true;
  }

  void read_ending() {
    while (true) {
      in_.skip_blanks();
      if (!has_year_ && read_year()) continue;
      if (const auto offset = in_.offset()) {
        // Go repeats the offset where a zone has no abbreviation.
        if (!offset_) offset_ = {Zone{*offset}};
      } else if (in_.accept("m=")) {
        in_.take_while([](char c) { return is_digit(c) || c == '+' || c == '-' || c == '.'; });
      } else if ((offset_ || has_zone_name_) && in_.accept('(')) {
        in_.take_while([](char c) { return c != ')'; });
        in_.accept(')');
      } else if (!has_zone_name_ && is_letter(in_.peek())) {
        read_zone_name();
      } else {
        return;
      }
    }
  }

  // After an offset, any word may follow.
  void read_zone_name() {
    has_zone_name_ = true;
    named_zone_ = in_.zone_or_capitals();
    if (!in_.take_while(is_letter).empty()) named_zone_.reset();
  }

  Scanner in_;
  DateOrder order_;
  DateOrder order_shown_ = DateOrder::kUnknown;
  DateTime fields_;
  bool has_year_ = false;
  bool has_time_ = false;
  bool has_zone_name_ = false;
  std::optional<Unreadable> ambiguity_;
  std::optional<WrittenZone> offset_;
  std::optional<WrittenZone> named_zone_;
};

// What follows "/Date(": millis since the epoch, and perhaps the writer's offset, which changes nothing.
std::variant<Timestamp, Unreadable> read_dot_net_date(Scanner in) {
  const int sign = in.sign();
  std::int64_t millis = 0;
  if (!in.number(millis, 1, 18)) return Unreadable::kUnknownSpelling;
  in.offset();
  if (in.rest() != ")/") return Unreadable::kUnknownSpelling;
  return since_epoch(Duration{Int128{millis} * sign * kNanosPerMilli});
}

}  // namespace

std::variant<Timestamp, Unreadable> read_spelling(std::string_view text, std::optional<int> year,
                                                  DateOrder order) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (const std::optional<Timestamp> timestamp = parse_timestamp(text)) return *timestamp;
  if (Scanner in{text}; in.accept("/Date(")) return read_dot_net_date(in);
  return SpellingReader{text, order}.read(year);
}

bool has_digits_of_date(std::string_view text) {
  if (!text.starts_with("19") && !text.starts_with("20")) return false;
  Scanner in{text};
  const int digits = in.digits_ahead();
  // As epoch numbers, these would lie after the year 2500.
  if (digits == 14 || digits == 17) return true;
  // Ten digits are not yyyyMMddHH, since epoch seconds have as many.
  if ((digits != 8 && digits != 12) || std::ssize(text) != digits) return false;
  Date date;
  in.number(date.year, 4, 4);
  in.number(date.month, 2, 2);
  in.number(date.day, 2, 2);
  return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= 31;
}

std::variant<Timestamp, Unreadable> since_epoch(Duration duration) {
  const LocalTime time{duration};
  if (!is_in_range(time)) return Unreadable::kOutOfRange;
  return Timestamp{time, WrittenZone{}};
}

}  // namespace ep::calendar

#include "sql/calendar/spellings.hpp"

#include <utility>

#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

// All spellings are an optional weekday, a date, an optional time, and then a zone and a year in any order.
class SpellingReader {
 public:
  SpellingReader(std::string_view text, Zone home) : in_(text), home_(home) {}

  std::variant<Timestamp, Unreadable> read(std::optional<int> default_year) {
    if (!read_date() || !read_time()) return Unreadable::kUnknownSpelling;
    read_ending();
    if (!in_.at_end()) return Unreadable::kUnknownSpelling;
    if (ambiguous_) return Unreadable::kAmbiguous;
    if (!has_year_) {
      if (!has_time_) return Unreadable::kUnknownSpelling;
      if (!default_year) return Unreadable::kNoYear;
      fields_.date.year = *default_year;
    }
    const std::optional<LocalTime> local = checked_local_time(fields_);
    if (!local) return Unreadable::kNoSuchTime;
    if (!offset_ && !zone_name_.empty()) return with_named_zone(*local);
    return Timestamp{*local, offset_, has_time_};
  }

 private:
  void skip_separators() {
    in_.take_while([](char c) { return c == ' ' || c == ',' || c == '.'; });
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
    if (in_.digits_ahead() == 8) return read_basic_date();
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

  // "20240220T191141.123"
  bool read_basic_date() {
    Date& date = fields_.date;
    has_year_ = in_.number(date.year, 4, 4) && in_.number(date.month, 2, 2) && in_.number(date.day, 2, 2);
    if (!in_.accept_any("T-_ ")) return false;
    has_time_ = in_.clock(fields_);
    if (has_time_) return true;
    has_time_ = in_.number(fields_.hour, 2, 2) && in_.number(fields_.minute, 2, 2);
    if (in_.number(fields_.second, 2, 2) && in_.accept_any(".,")) fields_.nanosecond = in_.nanoseconds();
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
      ambiguous_ = date.day <= 12 && date.month <= 12 && date.day != date.month;
      if (date.month > 12) std::swap(date.day, date.month);
      if (!in_.accept(separator)) return false;
      if (read_year()) return true;
      // "03/04/25" may also begin with its year. With dots, it is more probably a version.
      ambiguous_ = separator != '.' && in_.number(date.year, 2, 2);
      return ambiguous_;
    }
    if (!read_month_name()) return false;
    const Scanner after_month = in_;
    if (!in_.accept_any("-/")) skip_separators();
    if (read_year()) return true;
    if (Scanner ahead = in_; ahead.number(date.year, 2, 2) && ahead.peek() != ':') {
      in_ = ahead;
      date.year += date.year < 50 ? 2000 : 1900;  // As RFC 2822 has it.
      ambiguous_ = !has_weekday;
      has_year_ = true;
      return true;
    }
    in_ = after_month;
    return true;
  }

  bool read_time() {
    if (has_time_ || in_.at_end()) return true;
    if (!in_.accept_any("Tt:_-")) skip_separators();
    if (in_.accept("at ") || in_.accept("@ ")) in_.skip_blanks();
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
        if (!offset_) offset_ = Zone{*offset};
      } else if (in_.accept("m=")) {
        in_.take_while([](char c) { return is_digit(c) || c == '+' || c == '-' || c == '.'; });
      } else if ((offset_ || !zone_name_.empty()) && in_.accept('(')) {
        in_.take_while([](char c) { return c != ')'; });
        in_.accept(')');
      } else if (zone_name_.empty() && is_letter(in_.peek())) {
        read_zone_name();
      } else {
        return;
      }
    }
  }

  void read_zone_name() {
    const std::string_view text = in_.rest();
    if (!in_.zone()) in_.take_while(is_letter);
    zone_name_ = text.substr(0, text.size() - in_.rest().size());
  }

  std::variant<Timestamp, Unreadable> with_named_zone(LocalTime local) const {
    for (const Zone::Overlap overlap : {Zone::Overlap::kEarlier, Zone::Overlap::kLater}) {
      const EventTime time = home_.to_instant(local, overlap);
      if (home_.abbreviation_at(time) == zone_name_) return Timestamp{local, Zone{home_.offset_at(time)}};
    }
    if (const std::optional<Zone> zone = Scanner{zone_name_}.zone()) return Timestamp{local, zone};
    const bool is_capitals = zone_name_ == to_upper(zone_name_);
    return is_capitals ? Unreadable::kUnknownZone : Unreadable::kUnknownSpelling;
  }

  Scanner in_;
  Zone home_;
  DateTime fields_;
  bool has_year_ = false;
  bool has_time_ = false;
  bool ambiguous_ = false;
  std::optional<Zone> offset_;
  std::string_view zone_name_;
};

}  // namespace

std::variant<Timestamp, Unreadable> read_spelling(std::string_view text, std::optional<int> year, Zone home) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  // An abbreviation may be one of `home`, which only the general reader checks.
  if (text.ends_with('Z') || (!text.empty() && !is_letter(text.back()))) {
    if (const std::optional<Timestamp> timestamp = parse_timestamp(text)) return *timestamp;
  }
  return SpellingReader{text, home}.read(year);
}

}  // namespace ep::calendar

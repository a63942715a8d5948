// Writes a time by a pattern, as Java does in the locale en-US.
#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "sql/calendar/time_pattern.hpp"

namespace ep::calendar {
namespace {

using Item = TimePattern::Item;

constexpr std::int64_t kModifiedJulianDayOfEpoch = 40'587;
constexpr std::array<std::string_view, 4> kQuarterNames{"1st quarter", "2nd quarter", "3rd quarter",
                                                        "4th quarter"};

class FieldWriter {
 public:
  FieldWriter(Buffer& out, EventTime time, Zone zone, bool simple)
      : out_(out),
        time_(time),
        zone_(zone),
        local_(zone.to_local(time)),
        day_(day_number(local_)),
        fields_(to_fields(local_)),
        simple_(simple) {}

  void write(const Item& item) {
    if (item.is_number()) return write_digits(number(item), item.count);
    switch (item.letter) {
      case 0: return out_.append(item.literal);
      case '[':
      case ']': return;
      case 'M':
      case 'L':
        return write_name(kMonthNames.at(static_cast<std::size_t>(fields_.date.month - 1)), item.count);
      case 'E':
      case 'e':
      case 'c':
        return write_name(kWeekdayNames.at(static_cast<std::size_t>(iso_weekday(day_) - 1)), item.count);
      case 'Q':
      case 'q': return write_quarter(item.count);
      case 'G': return write_text("AD", "Anno Domini", simple_ ? 1 : item.count);
      case 'a': return out_.append(fields_.hour < 12 ? "AM" : "PM");
      case 'B': return out_.append(day_period());
      default: return write_zone(item);
    }
  }

 private:
  void write_digits(std::int64_t number, int width) {
    if (number < 0) out_.push_back('-');
    std::array<char, 20> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), std::abs(number)).ptr;
    for (auto size = end - digits.data(); size < width; ++size) out_.push_back('0');
    out_.append({digits.data(), end});
  }

  std::int64_t number(const Item& item) const {
    const auto year = [&](int whole) { return item.count == 2 ? whole % 100 : whole; };
    const Date& date = fields_.date;
    switch (item.letter) {
      case 'u': return simple_ ? iso_weekday(day_) : year(date.year);
      case 'y': return year(date.year);
      case 'Y': return year(week_of(day_, kAmericanWeeks).year);
      case 'Q':
      case 'q': return quarter();
      case 'M':
      case 'L': return date.month;
      case 'w': return week_of(day_, kAmericanWeeks).number;
      case 'W': return ((day_ - week_start(day_ - date.day + 1, kAmericanWeeks)) / 7) + 1;
      case 'F': return ((date.day - 1) / 7) + 1;
      case 'D': return day_of_year(day_);
      case 'd': return date.day;
      case 'g': return day_ + kModifiedJulianDayOfEpoch;
      case 'e':
      case 'c': return day_ - week_start(day_, kAmericanWeeks) + 1;
      case 'H': return fields_.hour;
      case 'k': return ((fields_.hour + 23) % 24) + 1;
      case 'K': return fields_.hour % 12;
      case 'h': return ((fields_.hour + 11) % 12) + 1;
      case 'm': return fields_.minute;
      case 's': return fields_.second;
      case 'S': return fields_.nanosecond / nanos_per_digit(simple_ ? 3 : item.count);
      case 'n': return fields_.nanosecond;
      case 'A': return static_cast<std::int64_t>(time_of_day(local_).count()) / 1'000'000;
      default: return static_cast<std::int64_t>(time_of_day(local_).count());
    }
  }

  int quarter() const { return (fields_.date.month + 2) / 3; }

  void write_quarter(int count) {
    if (count == 4) return out_.append(kQuarterNames.at(static_cast<std::size_t>(quarter() - 1)));
    if (count == 3) out_.push_back('Q');
    write_digits(quarter(), 1);
  }

  // Up to three letters ask for the short form, four for the full one, and five for its initial.
  void write_text(std::string_view short_form, std::string_view full_form, int count) {
    if (count < 4) return out_.append(short_form);
    out_.append(count == 4 || simple_ ? full_form : full_form.substr(0, 1));
  }

  void write_name(std::string_view name, int count) { write_text(name.substr(0, 3), name, count); }

  std::string_view day_period() const {
    if (fields_.minute == 0 && fields_.hour % 12 == 0) return fields_.hour == 0 ? "midnight" : "noon";
    if (fields_.hour < 6 || fields_.hour >= 21) return "at night";
    if (fields_.hour < 12) return "in the morning";
    return fields_.hour < 18 ? "in the afternoon" : "in the evening";
  }

  void write_zone(const Item& item) {
    const auto minutes = static_cast<int>(zone_.offset_at(time_).count() / 60);
    switch (item.letter) {
      case 'V': return out_.append(zone_.name());
      case 'z':
      case 'v': {
        const std::string name = zone_.abbreviation_at(time_);
        return out_.append(item.count >= 4 && name == "UTC" ? std::string_view{"Coordinated Universal Time"}
                                                            : name);
      }
      case 'O': return write_gmt_offset(minutes, item.count == 4);
      case 'Z':
        if (simple_ || item.count < 4) return write_offset(minutes, 2, "", true);
        if (item.count == 4) return write_gmt_offset(minutes, true);
        [[fallthrough]];
      case 'X':
        if (minutes == 0) return out_.push_back('Z');
        [[fallthrough]];
      default:
        return write_offset(minutes, 2, item.count == 3 || item.count == 5 ? ":" : "",
                            item.count > 1 || (!simple_ && minutes % 60 != 0));
    }
  }

  void write_gmt_offset(int minutes, bool full) {
    out_.append("GMT");
    if (minutes != 0) write_offset(minutes, full ? 2 : 1, ":", full || minutes % 60 != 0);
  }

  void write_offset(int minutes, int hour_digits, std::string_view separator, bool with_minutes) {
    out_.push_back(minutes < 0 ? '-' : '+');
    write_digits(std::abs(minutes) / 60, hour_digits);
    if (!with_minutes) return;
    out_.append(separator);
    write_digits(std::abs(minutes) % 60, 2);
  }

  Buffer& out_;
  EventTime time_;
  Zone zone_;
  LocalTime local_;
  std::int64_t day_;
  DateTime fields_;
  bool simple_;
};

}  // namespace

void TimePattern::format(Buffer& out, EventTime time, Zone zone) const {
  FieldWriter writer{out, time, zone, dialect_ == Dialect::kSimpleDateFormat};
  for (const Item& item : items_) {
    const std::size_t begin = out.size();
    writer.write(item);
    while (out.size() - begin < static_cast<std::size_t>(item.width)) {
      out.push_back(' ');
      std::rotate(out.data() + begin, out.data() + out.size() - 1, out.data() + out.size());
    }
  }
}

}  // namespace ep::calendar

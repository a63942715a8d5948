#include "sql/calendar/structured_time.hpp"

#include <array>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"

namespace ep::calendar {
namespace {

using Result = std::variant<Timestamp, Unreadable>;

struct SecondsAndNanos {
  std::string_view seconds;
  std::string_view nanos;
};

constexpr std::array<SecondsAndNanos, 6> kMemberNames{{
    {"seconds", "nanos"},                       // Protobuf
    {"epochSecond", "nanoOfSecond"},            // Log4j 2
    {"epochSecond", "nano"},                    // Jackson, for an Instant as a bean
    {"seconds", "nanoseconds"},                 // Firestore
    {"_seconds", "_nanoseconds"},               // Firestore, in Node.js
    {"secs_since_epoch", "nanos_since_epoch"},  // Rust's SystemTime
}};

// Protobuf and MongoDB put a 64-bit integer in quotes.
std::optional<std::int64_t> integer_in(std::string_view raw) {
  return parse_integer(raw.starts_with('"') ? raw.substr(1, raw.size() - 2) : raw);
}

Result from_seconds(std::optional<std::int64_t> whole, std::optional<std::int64_t> nanos) {
  if (!whole || !nanos || *nanos < 0 || *nanos >= kNanosPerSecond) return Unreadable::kUnknownSpelling;
  return since_epoch(Duration{(Int128{*whole} * kNanosPerSecond) + *nanos});
}

bool has_only(std::string_view object, SecondsAndNanos names) {
  for (const json::Member& member : json::Members{object}) {
    if (!member.is_named(names.seconds) && !member.is_named(names.nanos)) return false;
  }
  return true;
}

Result read_mongo_date(std::string_view date) {
  if (const std::optional<std::int64_t> millis =
          integer_in(date.starts_with('{') ? json::find_member(date, "$numberLong") : date)) {
    return since_epoch(Duration{Int128{*millis} * kNanosPerMilli});
  }
  if (!date.starts_with('"')) return Unreadable::kUnknownSpelling;
  const std::optional<Timestamp> timestamp = parse_timestamp(date.substr(1, date.size() - 2));
  return timestamp ? Result{*timestamp} : Unreadable::kUnknownSpelling;
}

Result read_object(std::string_view object) {
  for (const SecondsAndNanos names : kMemberNames) {
    if (!has_only(object, names)) continue;
    const std::string_view nanos = json::find_member(object, names.nanos);  // Protobuf leaves out a zero.
    return from_seconds(integer_in(json::find_member(object, names.seconds)),
                        nanos.empty() ? 0 : integer_in(nanos));
  }
  if (const std::string_view date = json::find_member(object, "$date"); !date.empty()) {
    return read_mongo_date(date);
  }
  return from_seconds(integer_in(json::find_member(json::find_member(object, "$timestamp"), "t")), 0);
}

// Jackson writes three fields for a date. For a time it leaves out the nanos and the seconds if they are
// zero.
Result read_array(std::string_view array) {
  DateTime time;
  const std::array fields{&time.date.year, &time.date.month, &time.date.day,  &time.hour,
                          &time.minute,    &time.second,     &time.nanosecond};
  std::size_t count = 0;
  for (const std::string_view element : json::Elements{array}) {
    const std::optional<std::int64_t> number = parse_integer(element);
    if (count == fields.size() || !number || *number < 0 || *number >= kNanosPerSecond) {
      return Unreadable::kUnknownSpelling;
    }
    *fields[count++] = static_cast<int>(*number);
  }
  if ((count != 3 && count < 5) || time.date.year < 1000) return Unreadable::kUnknownSpelling;
  if (!is_valid(time)) return Unreadable::kNoSuchTime;
  return Timestamp{.local = to_local_time(time), .has_time = count > 3};
}

}  // namespace

std::variant<Timestamp, Unreadable> read_structured_time(std::string_view json) {
  const json::Kind kind = json::kind_of(json);
  if ((kind != json::Kind::kObject && kind != json::Kind::kArray) || json::validate(json)) {
    return Unreadable::kUnknownSpelling;
  }
  return kind == json::Kind::kObject ? read_object(json) : read_array(json);
}

}  // namespace ep::calendar

// Times as the stream spells them: RFC 3339 in UTC. Neighbouring events mostly share their minute, so both
// directions remember the last one and work out only the seconds.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "base/time.hpp"

namespace ep::calendar {

inline constexpr std::size_t kMinutePrefixSize = sizeof "2026-01-01T09:00" - 1;

class Rfc3339Reader {
 public:
  // Reads exactly "2026-01-01T09:00:00Z", with up to nine fraction digits. Any other spelling gives nothing.
  std::optional<EventTime> read(std::string_view text) {
    const EventTime time = read_or_never(text);
    return time == kEndOfTime ? std::nullopt : std::optional{time};
  }
  // The same with kEndOfTime for nothing. Unlike an optional, that comes back in registers.
  EventTime read_or_never(std::string_view text);

 private:
  bool read_minute(std::string_view text);

  std::array<char, kMinutePrefixSize> prefix_{};
  std::optional<EventTime> minute_;
};

class Rfc3339Writer {
 public:
  // Writes 3, 6 or 9 fraction digits, the fewest that lose nothing, and no quotes. A time outside the years
  // 0001 to 9999 is written as the nearest one inside.
  void append(Buffer& out, EventTime time);

 private:
  void move_to_minute_of(EventTime time);

  std::array<char, kMinutePrefixSize> prefix_{};
  EventTime minute_ = kEndOfTime;
};

std::string format_rfc3339(EventTime time);

}  // namespace ep::calendar

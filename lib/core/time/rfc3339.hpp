// Times as the stream spells them: RFC 3339 in UTC. Neighbouring events mostly share their minute, so both
// directions remember the last one and work out only the seconds.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/base/time.hpp"

namespace ep::calendar {

inline constexpr std::size_t kMinutePrefixSize = sizeof "2026-01-01T09:00" - 1;
inline constexpr std::size_t kUsualTimeSize = sizeof "2026-01-01T09:00:00.000Z" - 1;
inline constexpr std::size_t kLongestTimeSize = sizeof "2026-01-01T09:00:00.123456789Z" - 1;

class Rfc3339Reader {
 public:
  Rfc3339Reader() { std::memcpy(prefix_.data(), "1970-01-01T00:00", prefix_.size()); }

  // Reads exactly "2026-01-01T09:00:00Z", with up to nine fraction digits. Any other spelling gives nothing.
  std::optional<EventTime> read(std::string_view text) {
    const EventTime time = read_or_never(text);
    return time == kEndOfTime ? std::nullopt : std::optional{time};
  }
  // As read(), but returns kEndOfTime for any other spelling. Unlike an optional, that fits in registers.
  EventTime read_or_never(std::string_view text);

 private:
  bool read_minute(std::string_view text);

  std::array<char, kMinutePrefixSize> prefix_{};
  EventTime minute_{};
};

class Rfc3339Writer {
 public:
  // Writes 3, 6 or 9 fraction digits, the fewest that lose nothing, and no quotes. A time outside the years
  // 0001 to 9999 is written as the nearest one inside.
  void append(Buffer& out, EventTime time) {
    char* const begin = out.room(kLongestTimeSize);
    out.commit(static_cast<std::size_t>(write(begin, time) - begin));
  }
  // As append(), into a buffer of kLongestTimeSize bytes. Returns the end of the text.
  char* write(char* out, EventTime time);

 private:
  void move_to_minute_of(EventTime time);

  std::array<char, kMinutePrefixSize> prefix_{};
  EventTime minute_ = kEndOfTime;
};

std::string format_rfc3339(EventTime time);

}  // namespace ep::calendar

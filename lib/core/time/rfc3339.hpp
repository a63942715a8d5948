// Times as the stream spells them: RFC 3339 in UTC. Neighbouring events mostly share their minute, so both
// directions remember the last one and work out only the seconds.
#pragma once

#include <array>
#include <bit>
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

// ":00.000Z" as a word.
inline constexpr auto kZeroSeconds =
    std::bit_cast<std::uint64_t>(std::array{':', '0', '0', '.', '0', '0', '0', 'Z'});

class Rfc3339Reader {
 public:
  Rfc3339Reader() { std::memcpy(prefix_.data(), "1970-01-01T00:00", prefix_.size()); }

  // Reads exactly "2026-01-01T09:00:00Z", with up to nine fraction digits. Any other spelling gives nothing.
  std::optional<EventTime> read(std::string_view text) {
    const EventTime time = read_or_never(text);
    return time == kEndOfTime ? std::nullopt : std::optional{time};
  }
  // The same with kEndOfTime for nothing. Unlike an optional, that comes back in registers.
  EventTime read_or_never(std::string_view text) {
    if (text.size() != kUsualTimeSize || !is_same_minute(text)) return read_in_general(text);
    // All of ":00.000Z" at once. Where the text fits, this leaves the digits, and 0 for the other bytes.
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &text[kMinutePrefixSize], sizeof bytes);
    bytes ^= kZeroSeconds;
    constexpr std::uint64_t kMost = 0x00'09'09'09'00'09'05'00;
    constexpr std::uint64_t kHighBits = 0x8080'8080'8080'8080;
    if (((bytes | (bytes + (~kHighBits - kMost))) & kHighBits) != 0) return read_in_general(text);
    const std::uint64_t pairs = 10 * bytes + (bytes >> 8);
    const std::uint64_t millis = (pairs >> 8 & 0xFF) * 1000 + (pairs >> 32 & 0xFF) * 10 + (bytes >> 48);
    return minute_ + Duration{millis * 1'000'000};
  }

 private:
  bool is_same_minute(std::string_view text) const {
    return std::memcmp(text.data(), prefix_.data(), prefix_.size()) == 0;
  }
  EventTime read_in_general(std::string_view text);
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
  // The same into kLongestTimeSize bytes. Returns the end.
  char* write(char* out, EventTime time);

 private:
  void move_to_minute_of(EventTime time);

  std::array<char, kMinutePrefixSize> prefix_{};
  EventTime minute_ = kEndOfTime;
};

std::string format_rfc3339(EventTime time);

}  // namespace ep::calendar

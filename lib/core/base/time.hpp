// Durations, and the two kinds of time, which do not mix.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace ep {

using Int128 = __int128;

// 64 bits of nanoseconds would end in 2262. Events are dated from 0001 to 9999.
using Duration = std::chrono::duration<Int128, std::nano>;

// When something happened, according to the data. Counts from the Unix epoch.
struct EventClock {};
using EventTime = std::chrono::time_point<EventClock, Duration>;

// When we saw it. Counts from the Unix epoch too, and never steps back within a run.
struct ProcessingClock {};
using ProcessingTime = std::chrono::time_point<ProcessingClock, Duration>;

// The times that can be written: 0001-01-01T00:00:00Z to 9999-12-31T23:59:59.999999999Z.
inline constexpr EventTime kFirstTime{std::chrono::seconds{-62'135'596'800}};
inline constexpr EventTime kLastTime{Duration{std::chrono::seconds{253'402'300'800}} - Duration{1}};

// These lie beyond every event, with room to add any duration without overflow.
inline constexpr EventTime kBeginningOfTime{Duration{-(Int128{1} << 100)}};
inline constexpr EventTime kEndOfTime{Duration{Int128{1} << 100}};

// Quicker than std::max, whose references send a 128-bit time through memory.
template <typename Time>
void raise_to(Time& time, Time other) {
  if (other > time) time = other;
}

// Reads "250ms", "1h30m", "1.5s", "2 hours" or "0". Throws UsageError, also for a bare number.
Duration parse_duration(std::string_view text);

// A spelling that parse_duration reads back exactly: "1h30m", "250ms".
std::string format_duration(Duration duration);

}  // namespace ep

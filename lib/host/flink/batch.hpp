// What one worker sends to another through Flink's shuffle. A batch is a head and then records.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/stream/event.hpp"
#include "host/flink/channels.hpp"
#include "host/flink/connection.hpp"

namespace ep::flink {

struct BatchHead {
  std::size_t input = 0;
  Channels::Sender sender;

  void save(StateWriter& out) const {
    out.number(input);
    out.number(sender.index);
    out.number(sender.count);
    out.flag(sender.is_shard);
  }
  static BatchHead restore(StateReader& in) { return {in.number(), {in.number(), in.number(), in.flag()}}; }
};

enum class BatchRecord : std::uint8_t { kProgress, kEvent, kTombstone };

// An event's origin says where it would stand in the stream of a local run, so that events of the same time
// are handled in that order however the channels interleave. Origins compare as bytes. Those that are equal
// keep the order of their channel.
inline void append_to_origin(Buffer& origin, EventTime time) {
  // With the sign flipped, in the 96 bits that a PackedRank has too.
  constexpr Int128 kHalf = Int128{1} << 95;
  const Int128 nanos = std::clamp(time.time_since_epoch().count(), -kHalf, kHalf - 1) + kHalf;
  append_big_endian(origin, static_cast<std::uint32_t>(nanos >> 64));
  append_big_endian(origin, static_cast<std::uint64_t>(nanos));
}

// What follows the origin in a record for a keyed tool. An event with several keys is several of these.
struct Arrival {
  std::optional<EventTime> time;
  std::optional<std::string_view> key;  // Nothing if it is sent only to be counted as late.
  std::string_view payload;
  // How many count as late if it is: those of a partial result, or 1 for the first arrival of an event.
  std::size_t events = 0;
  std::optional<EventTime> late_after;
  std::string_view event;  // For --late, as write_event() has it.

  void save(StateWriter& out) const {
    out.optional_time(time);
    out.flag(key.has_value());
    if (key) out.text(*key);
    out.text(payload);
    out.number(events);
    out.optional_time(late_after);
    out.text(event);
  }
  static Arrival restore(StateReader& in) {
    return {.time = in.optional_time(),
            .key = in.flag() ? std::optional{in.text()} : std::nullopt,
            .payload = in.text(),
            .events = in.number(),
            .late_after = in.optional_time(),
            .event = in.text()};
  }
};

// What a worker sends to the ep-run that follows the job.
enum class CallerRecord : std::uint8_t { kEvent, kMessages, kCounts };

}  // namespace ep::flink

// One record as it was captured: a line of a file, an entry in a topic dump, or a Kafka message.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "core/base/time.hpp"
#include "core/stream/control.hpp"
#include "core/stream/event.hpp"

namespace ep::formats {

class Converter;

struct Header {
  std::string_view name;
  std::optional<std::string_view> value;
};

// Holds views only, which die when the next message is asked for. Keys, headers and payloads are any bytes.
struct Message {
  // Nothing for a tombstone.
  std::optional<std::string_view> payload;
  // The payload has been turned into JSON text already, so it is not Avro.
  bool decoded = false;
  std::string_view type_name;  // If so, that of the Avro record that it was.
  // The payload is known to have no line break, and no space around it.
  bool one_line = false;
  // Set if the payload is a row of a table or a line of a log. It belongs to the reader.
  const Converter* converter = nullptr;

  // In a saved stream: the event whose object is the payload, or the control record that stands here instead.
  const Event* event = nullptr;
  const Control* control = nullptr;

  // What Kafka knows of it, as far as that was captured.
  std::optional<std::string_view> key;
  // The payload and the key are the very bytes that were produced. A dump that writes text may have replaced
  // some.
  bool exact_bytes = false;
  // Its key and headers go into the stream, and so does a tombstone, for a sink that writes to a topic.
  bool is_forwarded = false;
  std::span<const Header> headers;
  std::string_view topic;
  std::string_view stream;  // The name of the event's stream, if the source has none of its own.
  std::optional<std::int64_t> partition;
  std::optional<std::int64_t> offset;
  std::optional<EventTime> timestamp;

  // If not empty, the record is rejected for this cause.
  std::string_view problem;
  // How many records are lost with it: more than one for the rest of a damaged Avro block.
  std::uint64_t records = 1;
  // For a rejection: where it was read, and the bytes to keep.
  std::string_view input;
  std::uint64_t line = 0;  // From 1. With 0, an offset is given instead.
  std::string_view original;
  std::optional<std::uint64_t> byte_offset;

  // For each of Reader::following_lines() in turn.
  void move_to_next_line(std::string_view text) {
    // In one chained assignment, the processor would stall on loading whole what it has just stored in
    // halves.
    payload.emplace(text.data(), text.size());
    original = text;
    ++line;
  }
};

// Kafka counts milliseconds, and has -1 for a message without a timestamp.
inline std::optional<EventTime> kafka_timestamp(std::optional<std::int64_t> millis) {
  if (!millis || *millis < 0) return std::nullopt;
  const EventTime time{std::chrono::milliseconds{*millis}};
  return time <= kLastTime ? std::optional{time} : std::nullopt;
}

}  // namespace ep::formats

// One record as it was captured: a line of a file, an entry in a topic dump, or a Kafka message.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/time.hpp"

namespace ep::formats {

struct Header {
  std::string_view name;
  std::optional<std::string_view> value;
};

// Holds views only, which die when the next message is asked for. Keys, headers and payloads are any bytes.
struct Message {
  // Nothing for a tombstone.
  std::optional<std::string_view> payload;
  // The payload has been turned into JSON text already, so no PayloadDecoder applies.
  bool decoded = false;

  // What Kafka knows of it, as far as that was captured.
  std::optional<std::string_view> key;
  std::span<const Header> headers;
  std::string_view topic;
  std::optional<std::int64_t> partition;
  std::optional<std::int64_t> offset;
  std::optional<EventTime> timestamp;

  // If not empty, the record is rejected for this cause.
  std::string_view problem;
  // For a rejection: where it was read, and the bytes to keep. Lines count from 1; with 0, `offset` is given.
  std::string_view input;
  std::uint64_t line = 0;
  std::string_view original;
};

}  // namespace ep::formats

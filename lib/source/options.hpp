// What ep-source is told, whether it reads files or Kafka.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "avro/payload.hpp"
#include "base/time.hpp"
#include "formats/reader.hpp"
#include "sql/language.hpp"

namespace ep::source {

struct CastOption {
  std::string path;
  std::string type;
};

struct HeaderOption {
  std::string property;
  std::string header;
};

// How a message becomes an event.
struct EventOptions {
  std::optional<std::string> name;

  std::optional<std::string> time;
  std::string time_format;
  std::optional<int> year;
  bool find_time = true;   // Without `time`.
  sql::Language language;  // Also holds --zone.

  bool text = false;
  avro::PayloadOptions payload;
  json::Limits limits;

  std::optional<std::string> time_as;
  std::optional<std::string> key_as;
  std::optional<std::string> meta_as;
  std::vector<HeaderOption> headers;
  bool keep_tombstones = false;

  std::vector<CastOption> casts;
  std::vector<std::string> keep;
  std::vector<std::string> drop;
};

// Of an input without end, unless --lateness says otherwise.
inline constexpr Duration kLiveLateness = std::chrono::seconds{5};

struct Lateness {
  enum class Kind { kUnsaid, kDuration, kAll };

  Kind kind = Kind::kUnsaid;
  Duration duration{};
};

// When events and watermarks are written.
struct Timing {
  Lateness lateness;
  Duration idle = std::chrono::seconds{5};
  Duration max_ahead = std::chrono::hours{24};
  bool sort = false;
  std::optional<double> speed;
  Duration checkpoint_every = std::chrono::seconds{10};
};

struct Options {
  EventOptions events;
  Timing timing;

  // Whether a saved stream gets new watermarks in place of its own.
  bool retimes_streams() const { return events.time || timing.lateness.kind != Lateness::Kind::kUnsaid; }
};

}  // namespace ep::source

// How ep-source is told to make events of messages.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "connect/formats/read_options.hpp"
#include "connect/schemas/payload.hpp"
#include "core/base/time.hpp"
#include "sql/compiler/language.hpp"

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

  formats::ReadOptions reading;
  std::optional<std::string> each;
  schemas::PayloadOptions payload;
  json::Limits limits;

  std::optional<std::string> time_as;
  std::optional<std::string> key_as;
  std::optional<std::string> meta_as;
  std::optional<std::string> type_as;
  std::vector<HeaderOption> headers;
  bool keep_tombstones = false;

  std::vector<CastOption> casts;
  std::vector<std::string> keep;
  std::vector<std::string> drop;
};

}  // namespace ep::source

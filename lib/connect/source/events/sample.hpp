// The first messages of a feed, summed up for --describe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connect/source/events/event_maker.hpp"
#include "connect/source/events/line_times.hpp"
#include "connect/source/events/profile.hpp"
#include "connect/source/events/time_candidates.hpp"
#include "connect/source/feed.hpp"

namespace ep::source {

struct Sample {
  explicit Sample(const calendar::TimeSettings& settings)
      : profile(settings), format_times(settings), split_times(settings) {}

  Profile profile;
  std::string format;
  // For each kind of table or log that was read, the options that select it. Empty for any other input.
  std::set<std::vector<std::string>> format_arguments;
  std::string payload_format;
  bool is_table = false;
  bool is_whole = false;  // It is all that the feed has.
  std::uint64_t messages = 0;
  std::uint64_t tombstones = 0;
  std::uint64_t rejected = 0;
  std::uint64_t rejected_text = 0;  // Of those, the ones that are plain text.
  std::uint64_t invalid_bytes = 0;
  std::string first_rejection;
  std::string failure;  // That ended the reading.

  std::set<std::string> partitions;
  // Examples, ready to be shown.
  std::optional<std::string> key;
  std::map<std::string, std::string> headers;

  Disorder timestamps;
  Disorder event_times;  // By --time, or as a saved stream has them.
  TimeCandidate format_times;
  std::optional<LineTime> line_time;
  // The first date and time of day that were found in two properties, and all that those two held.
  std::optional<SplitTime> split_time;
  TimeCandidate split_times;
};

// Opens `feed`, and reads until it has enough or has waited long enough. A Failure is thrown only if it
// comes before the first message.
Sample take_sample(Feed& feed, EventMaker& maker);

}  // namespace ep::source

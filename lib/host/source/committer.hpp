// Tells a feed which of its positions are safe, so that Kafka can commit them to a group.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "connect/source/feed.hpp"
#include "host/recovery/source_checkpoints.hpp"
#include "host/run/settings.hpp"

namespace ep::source {

// The source's checkpoints, if it has any. One that commits to a group and writes to a pipe gets them
// unasked, because the tools after it may hold events for a long time, or fail to deliver them.
std::optional<recovery::Options> checkpoint_options(const Feed& feed, const run::Settings& settings);
// For CheckpointOrigin::fingerprint.
std::string fingerprint(Feed& feed, FeedListener& listener, const run::Settings& settings);

// A position is safe once it is in a complete checkpoint. Where there are none, it is safe once all the
// events before it have been written.
class Committer {
 public:
  Committer(Feed& feed, std::optional<recovery::SourceCheckpoints>& checkpoints)
      : feed_(feed), checkpoints_(checkpoints) {}

  // Before the feed is opened: the group's offsets may move until the sink has fenced another copy.
  void wait_for_fence(FeedListener& listener) const;
  // Takes the feed's position now, which is that of `checkpoint` if there are checkpoints.
  void mark(std::function<bool()> is_written, std::uint64_t checkpoint = 0);
  // Commits the newest position that is safe. `last` is for the end of the run.
  void commit(bool last);
  // For a run with checkpoints whose stream has ended: waits for the sinks, and commits.
  void finish();

 private:
  struct Mark {
    std::string position;
    std::function<bool()> is_written;
    std::uint64_t checkpoint;
    bool holds_events;  // Some before it were still in the source.
  };

  void wait_for_sinks() const;

  Feed& feed_;
  std::optional<recovery::SourceCheckpoints>& checkpoints_;
  std::deque<Mark> marks_;
  std::optional<Mark> safe_;
};

}  // namespace ep::source

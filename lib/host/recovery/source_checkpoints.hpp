// A source's part in recovery: it picks the checkpoint to go on from, and starts each new one.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string_view>

#include "core/stream/control.hpp"
#include "host/recovery/automatic.hpp"
#include "host/recovery/participant.hpp"

namespace ep::recovery {

class SourceCheckpoints {
 public:
  // What the source's group says of the checkpoints.
  struct Group {
    std::set<std::string> claims;  // Those of its committed offsets: see Claim.
    std::function<void(std::string_view)> warn;
    std::function<void(std::string_view)> report_missing;  // Throws Failure, unless the user accepts that.
  };

  // Finds the newest complete checkpoint. Without a directory in `options`, the checkpoints are automatic.
  // Throws Failure if this source has no sound part in that checkpoint, or is running already.
  explicit SourceCheckpoints(const Options& options, const Group& group = {});

  // For the `start` record.
  CheckpointOrigin origin() const { return participant_.origin(); }
  bool is_automatic() const { return participant_.directory().is_automatic(); }
  // The state to go on from, or nothing on a first run.
  const std::optional<Checkpoint>& resumed() const { return resumed_; }
  ChangeLog& log() { return participant_.log(); }
  // The parts that the pipeline's other sources have in that checkpoint.
  const std::vector<Checkpoint>& other_sources() const { return other_sources_; }
  // Whether the group's offsets are from the sink of a run with other checkpoints.
  bool takes_over() const { return takes_over_; }
  // Whether the checkpoints are automatic, and that one ended a run whose sinks all finished.
  bool follows_finished_run() const { return follows_finished_run_; }

  // Saves `state`, and returns the record to write next. `last` is for the one just before `end`.
  Control save(std::string_view state, std::string offsets, bool last) {
    return save({.last = last, .state = std::string{state}, .offsets = std::move(offsets)});
  }
  // The same for a run that has read nothing: saves the state that it resumed, in that state's version.
  Control save_unchanged(bool last);

  // These read the directory.
  // The newest checkpoint that every participant has made durable and every sink has delivered, or 0.
  Delivered newest_delivered() const;
  bool has_ready_sink() const;  // See kReadyFile.
  bool has_running_sink() const;
  // To be committed with the group's offsets. It names nobody unless the checkpoints are automatic.
  std::string claim(bool holds_events);
  // The same for a sink, which commits them only if nothing is pending anywhere.
  std::string claim_by_sink() const { return Claim{claim_.directory, claim_.source, false, true}.text(); }

 private:
  Control save(Checkpoint checkpoint);
  bool are_offsets_ours(const Group& group) const;
  void read_other_sources(const Pipeline& pipeline);
  void forget(const Pipeline& pipeline) const;

  Participant participant_;
  std::optional<Checkpoint> resumed_;
  std::vector<Checkpoint> other_sources_;
  std::uint64_t id_ = 0;
  bool follows_finished_run_ = false;
  bool takes_over_ = false;
  Claim claim_;
};

}  // namespace ep::recovery

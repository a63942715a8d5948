// What a tool's arguments ask for, checked and ready to run.
#pragma once

#include <functional>
#include <memory>

#include "core/engine/operator.hpp"
#include "host/migration/migration.hpp"
#include "host/run/channel.hpp"
#include "host/run/destination.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

class StateBudget;

// Exactly one of `op`, `source` and `report` is set.
struct Job {
  std::unique_ptr<Operator> op;
  // Writes a stream to the destination, and returns the exit status.
  std::function<int(std::unique_ptr<Destination>)> source;
  // Text for stdout, in place of a stream.
  std::function<std::string()> report;

  std::unique_ptr<Destination> destination;  // Null for a stream on stdout.
  // Under ep-run: the channel that stdin announces blocks of, and the projections to scan them for. The first
  // is the operator's own.
  Channel* channel = nullptr;
  std::vector<const json::Projection*> scans_for;
  // Under ep-run, unless the tool was given a limit of its own.
  StateBudget* state_budget = nullptr;
  // For a source: has its events scanned for a later stage too, and gives the slots of that stage's values.
  std::function<std::vector<json::Slot>(const json::Projection&)> scan_also;
  // For a source: tells it that no later stage has a use for the keys and headers of its messages.
  std::function<void()> omit_envelopes;
  // For an operator: whether they go no further than here.
  bool drops_envelopes = false;
  // For an operator that has results only at the end of its input, such as a total. It writes them at the end
  // of an incremental run, where the others keep their state for the next.
  bool finishes_with_input = false;
  // For an operator whose state had another form in checkpoint format 1.
  migration::Migration migrate;
  // For a tool with exit statuses of its own: the one that takes the place of 0.
  std::function<int()> status_on_success;
};

// Whether a tool may write its events to a file, or refuse long ones, whatever its operator does with them.
inline bool needs_whole_events(const Settings& settings) {
  return settings.errors_path || settings.late_path || !settings.side_outputs.empty() ||
         settings.max_record != Settings{}.max_record;
}

// Whether the keys and headers of an operator's events can make a difference, given whether those of its
// results can. A checkpoint must hold them, because the later stages may have changed when it is resumed.
inline bool uses_envelopes(const Job& job, const Settings& settings, bool of_results) {
  return needs_whole_events(settings) || job.op->projection().has_envelope() ||
         (!job.drops_envelopes && (of_results || job.op->has_state()));
}

}  // namespace ep::run

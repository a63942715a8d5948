// One tool's place in the checkpoint directory, held for as long as it runs.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/stream/control.hpp"
#include "host/recovery/background_tasks.hpp"
#include "host/recovery/directory.hpp"
#include "host/recovery/durable_log.hpp"
#include "host/recovery/options.hpp"

namespace ep::recovery {

// How long to wait for the processes of a killed pipeline to notice, and go.
inline constexpr std::chrono::seconds kTimeForKilledToExit{2};

class Participant {
 public:
  // A participant is known by its command and by the tools with state before it. Throws UsageError if it has
  // no directory, and Failure if it is running already.
  Participant(const Options& options, CheckpointOrigin upstream);

  // Loads this participant's part of checkpoint `id`, and forgets any later ones. Throws Failure, having
  // changed nothing, if it has no part in it. Returns nothing if it starts afresh.
  std::optional<Checkpoint> resume(std::uint64_t id);
  // In the place of resume(), for one that has nothing to go on from, whatever it saved before.
  void begin_without_state(std::uint64_t id);
  ChangeLog& log() { return log_; }

  // Saves the checkpoint's `id`, `state`, `last` and `version`, with the log as it stands. The work is done
  // in the background, so the barrier can be passed on at once, except that the last checkpoint is waited
  // for. `make_durable` runs there first, for output that the checkpoint covers. Throws Failure if an earlier
  // checkpoint could not be saved.
  void save(Checkpoint checkpoint, std::function<void()> make_durable = {});
  // Runs `task` in the background, once all that was saved is durable.
  void after_saving(std::function<void()> task) { background_.add(std::move(task)); }
  void wait_until_saved() { background_.wait(); }

  // For the `start` record that this tool writes.
  CheckpointOrigin origin() const;

  const Directory& directory() const { return directory_; }
  const Folder& folder() const { return folder_; }
  Pipeline pipeline() const { return directory_.pipeline_of(folder_.name()); }

 private:
  bool may_join_late() const;
  void write(const Checkpoint& checkpoint) const;
  [[noreturn]] void fail_as_stranger(std::uint64_t id) const;

  Directory directory_;
  std::string command_;
  std::vector<std::string> side_files_;
  CheckpointOrigin upstream_;
  Folder folder_;
  std::optional<Lock> lock_;
  DurableLog log_;
  bool resumed_last_ = false;
  BackgroundTasks background_;  // It comes last, so that its tasks end before the rest is destroyed.
};

}  // namespace ep::recovery

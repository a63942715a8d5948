// A sink's part in recovery. It is the last to save a checkpoint, so it also removes the older ones.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "host/recovery/participant.hpp"

namespace ep::recovery {

class SinkCheckpoints {
 public:
  // From now on no checkpoint completes without this sink. Throws Failure, having changed nothing, if the
  // stream does not go on from where this sink stands.
  SinkCheckpoints(const Options& options, const CheckpointOrigin& origin);

  // On a first run there is none. Then save the checkpoint that the stream goes on from, before any output.
  const std::optional<Checkpoint>& resumed() const { return resumed_; }
  ChangeLog& log() { return participant_.log(); }
  const Folder& folder() const { return participant_.folder(); }

  // Saves in the background, once `make_durable` has synced the output there.
  void save(std::uint64_t id, std::string state, std::function<void()> make_durable);
  void wait_until_saved() { participant_.wait_until_saved(); }
  // Call it before the first output. The earlier checkpoints do not say where the output begins, and a
  // restart may yet go back to one of them.
  void copy_newest_to_earlier();
  // The newest checkpoint that this sink has seen complete.
  struct Complete {
    std::uint64_t id = 0;
    // After want_offsets(): those of its source, if they alone say where the pipeline stands.
    std::string offsets;
  };
  std::shared_ptr<const Complete> newest_complete() const;
  // Call it before the first save().
  void want_offsets();
  // Looks in the background whether other participants have completed a newer one.
  void look_again();
  // The folder of a sink that has yet to save checkpoint `id` and is not running, if there is one.
  std::optional<std::string> find_missing_sink(std::uint64_t id) const;
  // See Pipeline::supersedes().
  bool is_superseded() const;

  // For a sink that holds its output back until a checkpoint is complete. Its sources commit no offsets
  // beyond what it has delivered.
  std::uint64_t newest_delivered() const {
    return Delivered::read(participant_.folder()).value_or(Delivered{}).id;
  }
  // Call before checkpoint `id` is saved, if it has such output.
  void note_held(std::uint64_t id) { newest_held_ = id; }
  void set_delivered(Delivered delivered);
  // For any other sink.
  void forget_delivered() const { participant_.folder().remove_file(kDeliveredFile); }

  // See kReadyFile. Only a first run is waited for.
  void announce_ready() const {
    if (resumed_from_ == 0) participant_.folder().write_file(kReadyFile, "");
  }

  // Notes that the stream has ended and is delivered. It `is_complete` unless it was stopped.
  void finish(bool is_complete);

 private:
  void check_return(std::uint64_t resumed_from) const;
  void settle_with_other_sinks(const CheckpointOrigin& origin, bool is_new) const;
  void prune();
  void set_complete(std::uint64_t id, const Pipeline& pipeline);
  void settle_absent_sinks(Pipeline& pipeline);
  [[noreturn]] void give_way_to(const Folder& sink) const;
  void warn_of_absent_sink(const Folder& sink, const std::vector<std::string>& own_tools);
  void carry_ended_sinks_along(Pipeline pipeline) const;

  std::uint64_t resumed_from_;
  std::uint64_t newest_held_ = 0;
  bool wants_offsets_ = false;
  mutable std::mutex complete_mutex_;
  std::shared_ptr<const Complete> complete_;
  std::atomic<bool> is_looking_ = false;
  bool has_saved_none_ = false;
  ProcessingTime started_at_;
  bool has_warned_ = false;
  std::optional<Checkpoint> resumed_;
  Participant participant_;
};

// Whether a sink with this command has checkpoints in the directory, so that its output must not be emptied.
bool has_checkpoints(const Options& options);

}  // namespace ep::recovery

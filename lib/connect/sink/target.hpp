// Where a sink delivers its events.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/state.hpp"
#include "core/state/change_log.hpp"
#include "core/stream/event.hpp"

namespace ep::sink {

// A place that events leave the pipeline for, such as a file or a topic. With checkpoints it follows a
// two-phase protocol: prepare() at each barrier, commit() once that checkpoint is complete, and after a crash
// recover() from the newest complete one.
class Target {
 public:
  virtual ~Target() = default;

  // Checks that the output can be written, without changing it.
  virtual void open() {}
  // If so, recover() is not called until the pipeline is known to be sound.
  virtual bool is_file() const { return false; }
  virtual bool is_stdout() const { return false; }
  // Called when more is learned of the stream. The output of a finite one should not depend on its pace.
  enum class Pace { kUnknown, kFinite, kLive };
  virtual void expect(Pace /*pace*/) {}
  // With checkpoints, this comes before recover(). The log is for what is too large to save at each barrier.
  virtual void use_log(ChangeLog& /*log*/) {}
  // So does this, for a target that cannot undo what it has delivered.
  struct History {
    std::string sink_name;            // The same in every copy of the pipeline, and in no other pipeline.
    std::uint64_t delivered = 0;      // commit() is known to have returned for this checkpoint.
    std::vector<std::string> topics;  // See CheckpointOrigin.
    std::uint64_t resumed_from = 0;
    std::string folder;  // The sink's own, in the checkpoint directory.
  };
  virtual void use_history(const History& /*history*/) {}

  // Comes before the first write(). `saved` is what prepare() wrote at the checkpoint that is being resumed,
  // and whatever came after that should be undone. It is null on a first run.
  virtual void recover(StateReader* saved) = 0;
  // `event.object` is final, and `event.fields` is null. Throwing RecordError rejects the event.
  virtual void write(const Event& event) = 0;
  // For a Kafka tombstone that is no event. `record` has its envelope and its time.
  virtual void write_tombstone(const Event& /*record*/) {}
  // No older event is to come. At the end of a complete stream, that is the end of time.
  virtual void advance(EventTime /*time*/) {}
  // Saves what recover() needs in order to go on from this barrier. All that was written must be durable once
  // the task that it returns, if any, has run. That runs on another thread while writing goes on.
  virtual std::function<void()> prepare(std::uint64_t barrier, StateWriter& out) = 0;
  // Every participant has made this checkpoint durable, so no recovery will go back beyond it. Returns
  // whether `offsets`, which are empty or from Feed::offsets_for_sink(), have been committed with the output.
  virtual bool commit(std::uint64_t /*barrier*/, std::string_view /*offsets*/) { return false; }
  // Whether output is held back until commit(). Known after recover().
  virtual bool delivers_at_commit() const { return false; }
  // Whether a checkpoint that has been prepared holds such output.
  virtual bool awaits_commit() const { return false; }

  // Called before the tool waits for input, and again when deadline() has come.
  virtual void flush() = 0;
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }
  // Returns once everything is written or acknowledged, or throws.
  virtual void close() = 0;
};

}  // namespace ep::sink

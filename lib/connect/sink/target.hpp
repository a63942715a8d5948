// Where a sink delivers its events.
#pragma once

#include <optional>

#include "core/base/state.hpp"
#include "core/stream/event.hpp"

namespace ep::run {

// A place that events leave the pipeline for: a file, or a topic.
class Target {
 public:
  virtual ~Target() = default;

  // Called before open() if the stream is not live, so that the output should not depend on its pace.
  virtual void expect_replay() {}
  // `saved` is what commit() wrote at the checkpoint that is being resumed, or null.
  virtual void open(StateReader* saved) = 0;
  // `event.object` is final, and `event.fields` is null. Throwing RecordError rejects the event.
  virtual void write(const Event& event) = 0;
  // Called before the tool waits for input, and again when deadline() has come.
  virtual void flush() = 0;
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }
  // Makes all that was written durable, and saves what open() needs in order to go on from here.
  virtual void commit(StateWriter& out) = 0;
  // Returns once everything is written or acknowledged, or throws.
  virtual void close() = 0;

  virtual bool is_stdout() const { return false; }
};

}  // namespace ep::run

// Where a tool's records go.
#pragma once

#include <optional>
#include <span>

#include "core/base/time.hpp"
#include "core/engine/stats.hpp"
#include "core/stream/control.hpp"
#include "core/stream/event.hpp"

namespace ep::run {

class Destination {
 public:
  virtual ~Destination() = default;

  // The first call, once the inputs are open. It changes no file, and creates none.
  virtual void open() {}
  // `start` is the record to write, or nothing for plain JSON Lines. It goes to a pipe at once, so that the
  // reader can tell a crash from an empty stream. Regular files wait for activate().
  virtual void begin(const std::optional<Control>& start) = 0;
  // The pipeline is sound, so files may be created and emptied. Comes before the first write().
  virtual void activate(const std::optional<Control>& /*start*/) {}
  // The last call if the tool fails before all its outputs have begun, even before open().
  virtual void abandon() {}
  // Throwing RecordError rejects the event.
  virtual void write(const Event& event) = 0;
  // Any control record but `start`.
  virtual void write(const Control& control) = 0;

  // Called before the tool waits for input, and again when deadline() has come.
  virtual void flush() = 0;
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }

  // The last call, also after a cut. Returns once everything is delivered, or throws.
  virtual void close() = 0;

  // Whether it is a sink, which takes its own part in checkpoints.
  virtual bool ends_pipeline() const { return false; }
  // The discarded records that a sink's resumed checkpoint had counted. Known after begin().
  virtual std::uint64_t lost_before_checkpoint() const { return 0; }
  // If so, the tool ends quietly as soon as the reader of stdout goes.
  virtual bool is_stdout() const { return false; }
  // Pipes whose reader may die while the tool waits for input. flush() is called when one does.
  virtual std::span<const int> pipes_to_watch() { return {}; }
  // How many of the events that it was given it did not deliver, on purpose.
  virtual std::uint64_t shed() const { return 0; }
  virtual void report(Stats& /*stats*/) const {}
};

}  // namespace ep::run

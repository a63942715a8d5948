// What a tool does to a stream. An operator has no I/O and no clock: the run loop calls it with records and
// the time, and it answers through an Output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/state.hpp"
#include "core/base/time.hpp"
#include "core/engine/stats.hpp"
#include "core/engine/thread_pool.hpp"
#include "core/json/projection.hpp"
#include "core/state/change_log.hpp"
#include "core/stream/control.hpp"
#include "core/stream/event.hpp"

namespace ep {

// Which of a tool's outputs. Side outputs are numbered from 1 as the command line is read.
enum class Port : std::uint32_t { kMain = 0 };

class Output {
 public:
  virtual ~Output() = default;

  void event(const Event& event) { this->event(event, Port::kMain); }
  virtual void event(const Event& event, Port port) = 0;
  // These two go to every port. A watermark that does not advance is dropped.
  virtual void watermark(EventTime time) = 0;
  virtual void idle(EventTime time) = 0;
  // For a record that the operator was given, and passes on as it is.
  virtual void control(const Control& /*control*/) {}

  // Counts and reports an event that was `behind` its input's watermark, and keeps it in --late.
  virtual void late(const Event& event, Duration behind) = 0;
  // Counts and reports an event that cannot be processed, and keeps it in --errors.
  virtual void reject(const Event& event, std::string_view cause) = 0;
  // A line for stderr, after the tool's name. Pass data that it quotes through excerpt().
  virtual void warn(std::string_view message) = 0;

  // For an operator that has to wait: sends on at once what it has written so far.
  virtual void flush() {}
};

// What is known once every input has shown its first record.
struct StreamInfo {
  // For messages, in command-line order.
  std::vector<std::string> input_names;
  // Whether any input has a `start` record, and whether any of those is live and not a saved file.
  bool framed = true;
  bool live = false;
  bool finite = true;        // Every input is known to come from regular files.
  bool incremental = false;  // It will end, but a later run goes on from there.

  // The threads that may share the work.
  ThreadPool* threads = &ThreadPool::none();
  // Whether each Event, with its text and fields, stays in place until the next flush(), so that it can be
  // put off.
  bool events_last_until_flush = false;
  // Asked between the steps of a long computation, from any thread. Once true, it stays so.
  std::function<bool()> should_pause;
};

// Of two deadlines, either of which may be none.
inline std::optional<ProcessingTime> earlier(std::optional<ProcessingTime> a,
                                             std::optional<ProcessingTime> b) {
  return !a || (b && *b < *a) ? b : a;
}

// The time in a watermark or an idle record of one input.
struct Mark {
  EventTime time;
  std::size_t input = 0;
};

class Operator {
 public:
  virtual ~Operator() = default;

  // The properties that the run loop finds in each event, for `Event::fields`.
  virtual const json::Projection& projection() const;
  // What else of an event has a bearing on those parts of the main output. ep-run drops all the rest early.
  virtual json::Usage carries(const json::Usage& /*of_results*/) const { return json::Usage::whole(); }

  // For an operator that answers each event on its own, with that event or with other objects for it: a copy
  // for another thread. Null if the order of events matters, as it does to RAND().
  virtual std::unique_ptr<Operator> replicate() const { return nullptr; }
  virtual bool splits_by_key() const { return false; }
  // Whether it writes the very events that it is given, so that one scan can serve the next stage too.
  virtual bool passes_events_on() const { return false; }

  // The first call. When a checkpoint is resumed, restore() comes right after it.
  virtual void on_start(const StreamInfo& /*info*/, Output& /*out*/) {}

  // Throwing RecordError rejects the event, so throw before changing any state.
  virtual void on_event(const Event& event, ProcessingTime now, Output& out) = 0;

  // Emit everything that `mark` completes before forwarding it, or the results arrive late. An input's
  // watermarks increase, except that a resumed stream may repeat one.
  virtual void on_watermark(Mark mark, ProcessingTime /*now*/, Output& out) { out.watermark(mark.time); }
  virtual void on_idle(Mark mark, ProcessingTime /*now*/, Output& out) { out.idle(mark.time); }
  // Most operators with state write results of their own, or events in another order.
  virtual void on_tombstone(const Control& tombstone, std::size_t /*input*/, Output& out) {
    if (!has_state()) out.control(tombstone);
  }

  // An operator may put work off, in order to do it in bulk, but must have written all that it owes when this
  // returns. It is called after each block of input, before a checkpoint, and before on_end().
  virtual void flush(Output& /*out*/) {}

  // The run loop calls on_timer() once deadline() has come, even with no input.
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }
  virtual void on_timer(ProcessingTime /*now*/, Output& /*out*/) {}

  // One input has ended. A resumed stream may say so again.
  virtual void on_input_end(std::size_t /*input*/, Ending /*ending*/, Output& /*out*/) {}
  // Before that call, if the input's end is provisional: see Control.
  virtual void on_provisional_input() {}
  // The last call, with the worst of the inputs' endings. A cut input ends the run at once. Not called when a
  // checkpointed run is stopped or cut, because what the operator holds then lives on in a checkpoint.
  virtual void on_end(Ending /*ending*/, Output& /*out*/) {}
  // Afterwards: whether it has made results that lie beyond its last watermark.
  virtual bool has_provisional_results() const { return false; }

  // An operator that remembers anything between events takes part in checkpoints. It is restored only under
  // the flags that it was saved with, and must then write exactly what it would have written.
  virtual bool has_state() const { return false; }
  virtual void save(StateWriter& /*out*/) const {}
  virtual void restore(StateReader& /*in*/) {}
  // For a large state: just before save(), what has changed since the last; and just after restore(), all of
  // it.
  virtual void save_changes(ChangeLog& /*log*/) {}
  virtual void restore_changes(ChangeLog& /*log*/) {}

  // It has heeded StreamInfo::should_pause. It then only stores what it is given, and has not finished.
  virtual bool is_paused() const { return false; }

  // For stderr, once the input has ended in any way.
  virtual void say_totals(Output& /*out*/) const {}
  // Its own counters, for --stats.
  virtual void report(Stats& /*stats*/) const {}
  // The memory that counts against --max-state, if it keeps any state.
  virtual std::optional<std::uint64_t> state_bytes() const { return std::nullopt; }
};

// Changes nothing: for tools whose work lies in their destination.
class PassThrough final : public Operator {
 public:
  void on_event(const Event& event, ProcessingTime /*now*/, Output& out) override { out.event(event); }
};

class MissingTime : public UsageError {
 public:
  MissingTime();
};

// The event's time. Throws MissingTime, which says how to get one, if it has none.
EventTime required_time(const Event& event);

}  // namespace ep

// What the operators with `--clock wall|event` share: the clock, the timers, and watermarks that wait for
// whatever is held.
//
// The event clock shows the newest time in any event, watermark or idle record so far. An event that is not
// late is no older than the watermark before it, so the clock that it meets, and with that every result, is
// the same however often watermarks come.
#pragma once

#include <optional>

#include "core/engine/operator.hpp"

namespace ep::operators {

enum class Clock {
  kAutomatic,  // The event clock if the stream is timed and not live.
  kWall,
  kEvent,
};

// A reading of whichever clock was chosen. It never steps back.
using Instant = std::chrono::time_point<Clock, Duration>;
// For no timer. An optional would go through memory, which shows at two calls for each event.
inline constexpr Instant kNever{kEndOfTime.time_since_epoch()};

class ClockedOperator : public Operator {
 public:
  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) final;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) final;
  void on_idle(Mark mark, ProcessingTime now, Output& out) final;
  std::optional<ProcessingTime> deadline() const final;
  void on_timer(ProcessingTime now, Output& out) final;
  void on_end(Ending ending, Output& out) final;

  bool has_state() const final { return true; }
  void save(StateWriter& out) const final;
  void restore(StateReader& in) final;

 protected:
  explicit ClockedOperator(Clock clock) : clock_(clock) {}

  Instant now() const { return now_; }
  EventTime input_watermark() const { return received_; }

  // Timers that are due by the event's time have fired.
  virtual void process(const Event& event, Output& out) = 0;

  // fire_timer() is called once the clock has reached next_timer(), and must take that timer away.
  virtual Instant next_timer() const { return kNever; }
  virtual void fire_timer(Output& /*out*/) {}

  // No watermark beyond this is passed on, and no idle record unless it is kEndOfTime.
  virtual EventTime oldest_held() const { return kEndOfTime; }
  // Writes all that is held, unless the input was cut.
  virtual void finish(Ending /*ending*/, Output& /*out*/) {}

  virtual void save_state(StateWriter& out) const = 0;
  virtual void restore_state(StateReader& in) = 0;

 private:
  void advance(std::optional<EventTime> event_time, ProcessingTime wall_time, Output& out);
  void fire_due_timers(Output& out);
  void pass_watermark(Output& out);

  Clock clock_;
  Instant now_{kBeginningOfTime.time_since_epoch()};
  EventTime received_ = kBeginningOfTime;  // Watermarks.
  EventTime passed_ = kBeginningOfTime;
};

}  // namespace ep::operators

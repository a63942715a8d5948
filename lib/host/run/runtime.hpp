// What every running tool has: its outputs, its discarded records, its counters and its exit status.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/engine/operator.hpp"
#include "host/metrics/sample.hpp"
#include "host/run/destination.hpp"
#include "host/run/discards.hpp"
#include "host/run/output_guard.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

class Runtime final : public Output {
 public:
  // Without `main`, the stream goes to stdout.
  explicit Runtime(const Settings& settings, std::unique_ptr<Destination> main = nullptr);

  // Runs `work`, writes `end` unless the ending is a cut, closes the outputs, prints the totals and returns
  // the exit status. A Failure is reported here and counts as a cut; what was written before it is delivered.
  int run(const std::function<Ending()>& work);

  // These two come first in `work`. `start` is nothing for plain JSON Lines. No file is created or
  // emptied until an event has come or there is a watermark, or the work has ended well.
  void open();
  void begin(const std::optional<Control>& start);
  // An input has `start`, so it was written by a tool even if it holds no event.
  void note_framed_input() { has_framed_input_ = true; }
  // A source's pipe has given bytes, so its writer has worked even if they hold no event.
  void note_bytes_from_pipe() { has_bytes_from_pipe_ = true; }
  // Also in the runs that this one resumes.
  void note_all_rejected() { guard_.announce(io::PipeNote::Verdict::kUnproven); }
  bool is_unproven(std::size_t input) { return guard_.is_unproven(settings_.inputs[input]); }
  // For the `end` that it will write: see Control::is_provisional.
  void note_provisional() { is_provisional_ = true; }
  bool ends_pipeline() const { return outputs_.front()->ends_pipeline(); }

  using Output::event;
  void event(const Event& event, Port port) override;
  void watermark(EventTime time) override;
  void idle(EventTime time) override;
  void late(const Event& event, Duration behind) override;
  void reject(const Event& event, std::string_view cause) override;
  void warn(std::string_view message) override { say(settings_, message); }

  // Throws Failure under --strict.
  void reject(const Rejection& rejection);
  // Whether stdout is the only stream that is written, so that it can be given events as ready-made lines.
  bool takes_lines() const;
  void write_lines(std::string_view lines, std::uint64_t events);
  // To every output. A checkpoint is flushed at once.
  void control(const Control& control) override;
  // The control record just read. If the tool writes its like, that gets the fields unknown to this version.
  void pass_on_fields_of(const Control& control) { last_read_ = control; }
  // An input's newest event was this far ahead of its watermark. That is its source's allowance for lateness,
  // unless the source has several files or partitions.
  void note_lead(std::size_t input, Duration lead);
  // Such a source states its allowance. It is passed on in the next watermark, if it has changed.
  void note_lateness(std::size_t input, Duration lateness);

  // Counts the records read, whether they become events or are rejected.
  void count_input(std::uint64_t records = 1) { in_ += records; }
  bool has_read() const { return in_ > 0; }
  // Records discarded so far: the `lost` of the `end` record. Add those of upstream and of a resumed run.
  std::uint64_t lost() const { return lost_elsewhere_ + discards_.lost(); }
  void add_lost(std::uint64_t records) { lost_elsewhere_ += records; }
  // Says why the status will be 3, if the tool that discarded the records is not here to do so.
  void explain_lost(std::uint64_t count, std::string_view when);
  // Both of the above, for the count in a resumed checkpoint.
  void restore_lost(std::uint64_t count);
  // `report` adds the tool's own counters to --stats. It is last called at the end of run().
  void on_stats(std::function<void(Stats&)> report) { report_ = std::move(report); }
  // `measure` adds to a sample for --metrics what only the tool knows.
  void on_sample(std::function<void(metrics::Sample&)> measure) { measure_ = std::move(measure); }

  // Call between blocks of work: lets no output grow stale, and serves --stats-every and --metrics.
  void tick(ProcessingTime now);
  void flush() override;
  // Call before saving a checkpoint, so that the side files hold all that it covers when they are synced.
  void flush_for_checkpoint();
  // Returns the index of a descriptor that can be read. If none can, flushes and waits for one. Returns
  // nothing when `deadline` comes, and once when a stop is requested. Throws io::StdoutClosed even while all
  // is silent.
  std::optional<std::size_t> wait(std::span<const int> descriptors, std::optional<ProcessingTime> deadline);

 private:
  // Also attends to the outputs whose reader has gone.
  std::optional<std::size_t> poll(std::span<const int> descriptors, std::optional<Duration> timeout);
  void ensure_active() {
    if (!active_) [[unlikely]]
      activate();
  }
  void activate();
  // A live source writes idle records and checkpoints before it has had an event, and so before a mistake
  // such as a wrong --time can show.
  bool is_under_way() const { return has_read() || is_resumed(start_); }
  void finish(Ending ending);
  void abandon_outputs();
  std::optional<ProcessingTime> own_deadline() const;
  bool succeeds(const std::function<void()>& step);
  void count(metrics::Sample& sample) const;
  void write_stats() const;
  void publish_sample();

  const Settings& settings_;
  // By port. --late comes last.
  std::vector<std::unique_ptr<Destination>> outputs_;
  Discards discards_;
  OutputGuard guard_;
  std::function<void(Stats&)> report_;
  std::function<void(metrics::Sample&)> measure_;

  bool begun_ = false;
  bool active_ = false;
  bool is_provisional_ = false;
  bool has_framed_input_ = false;
  bool has_bytes_from_pipe_ = false;
  bool may_have_new_sinks_ = false;  // Until the first checkpoint.
  std::optional<Control> start_;
  bool stop_announced_ = false;
  EventTime watermark_ = kBeginningOfTime;
  Control last_read_;
  std::vector<std::optional<Duration>> leads_;            // By input.
  std::vector<std::optional<Duration>> stated_lateness_;  // By input.
  std::optional<Duration> lateness_to_state_;
  ProcessingTime last_flush_;
  std::optional<ProcessingTime> stats_due_;
  std::optional<ProcessingTime> sample_due_;
  metrics::Sample sample_;

  std::uint64_t in_ = 0;
  std::vector<std::uint64_t> out_;  // By port.
  std::uint64_t lost_elsewhere_ = 0;
};

// The counters with which the --stats of every tool begin.
Stats common_stats(const metrics::Sample& counts);

}  // namespace ep::run

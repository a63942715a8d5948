#include "host/run/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"
#include "core/engine/absent_properties.hpp"
#include "host/run/checkpointing.hpp"
#include "host/run/crew.hpp"
#include "host/run/inputs.hpp"
#include "host/run/opening.hpp"
#include "host/run/scout.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// A live stream has no end at which to warn of a misspelt property.
constexpr Duration kLiveWarningDelay = 10s;
// Sources that are stopped together end within this time of each other.
constexpr Duration kTimeToStopTogether = 1s;

class Loop {
 public:
  Loop(const Settings& settings, std::vector<io::File> files, Job& job, Runtime& runtime)
      : settings_(settings),
        op_(*job.op),
        runtime_(runtime),
        inputs_(settings, std::move(files), op_, runtime),
        checkpointing_(settings, job, runtime),
        absent_(op_.projection()),
        scout_(op_) {}

  Ending run() {
    if (!open()) return Ending::kStopped;
    try {
      share_with_crew(inputs_.lanes().front());
      read_to_end();
    } catch (const Cut& cut) {
      op_.flush(runtime_);
      runtime_.warn(cut.message);
      if (!checkpointing_.saves_state()) op_.on_end(Ending::kCut, runtime_);
      op_.say_totals(runtime_);
      return Ending::kCut;
    }
    return end();
  }

 private:
  struct Cut {
    std::string message;
  };

  bool open() {
    std::vector<Input*> opened;
    for (Lane& lane : inputs_.lanes()) {
      opened.push_back(&lane.input);
      info_.input_names.push_back(lane.input.label());
    }
    if (!inputs_.open_all()) return false;

    std::optional<Control> start = combined_start(opened);
    info_.framed = start.has_value();
    // A stream that was live when it was saved is a replay now.
    const auto is_saved = [](const Input* input) { return input->file().is_regular(); };
    info_.live = start && start->live && !std::ranges::all_of(opened, is_saved);
    info_.commits_offsets = start && start->commits_offsets;
    unprotected_ = start && !start->origin && settings_.checkpoint_directory;
    if (start) runtime_.note_framed_input();
    checkpointing_.join(start);
    runtime_.begin(start);
    op_.on_start(info_, runtime_);
    checkpointing_.restore(info_);
    return true;
  }

  // Gets through most of a large file on several threads, if the operator allows it.
  void share_with_crew(Lane& lane) {
    const auto* const replicable = dynamic_cast<const Replicable*>(&op_);
    io::File& file = lane.input.lines().file();
    const std::unique_ptr<Crew> crew = replicable != nullptr && runtime_.takes_lines()
                                           ? Crew::gather(file, *replicable, info_, settings_)
                                           : nullptr;
    if (!crew) return;
    std::uint64_t position = file.position();
    while (!lane.ended && !io::stop_requested()) {
      const Block* const block = crew->next();
      if (block == nullptr) break;
      position += take_block(lane, *block);
      runtime_.wait(std::array{file.descriptor()},
                    std::nullopt);  // Returns at once, unless stdout has closed.
      runtime_.tick(io::now());
    }
    file.seek(position);
  }

  // Returns how many bytes of the input that was.
  std::uint64_t take_block(Lane& lane, const Block& block) {
    std::uint64_t taken = 0;
    std::string_view text = block.text.view();
    for (const Block::Piece& piece : block.pieces) {
      lane.input.lines().feed(text.substr(0, piece.left_size));
      taken += piece.left_size;
      do {
        drain(lane);
      } while (pass_checkpoint());
      if (lane.ended) break;
      lane.input.lines().skip_lines(piece.lines);
      runtime_.count_input(piece.lines);
      runtime_.write_lines(text.substr(piece.left_size, piece.result_size), piece.results);
      taken += piece.done_size;
      text.remove_prefix(piece.left_size + piece.result_size);
    }
    return taken;
  }

  bool pass_checkpoint() {
    const std::optional<std::uint64_t> id = inputs_.take_aligned_checkpoint();
    if (!id) return false;
    op_.flush(runtime_);
    std::uint64_t lost = 0;
    for (const Lane& lane : inputs_.lanes()) lost += lane.lost_at_checkpoint;
    checkpointing_.pass(*id, lost);
    return true;
  }

  void read_to_end() {
    while (!inputs_.all_ended()) {
      Lane* const lane = inputs_.await(earlier(earlier(op_.deadline(), warning_due_), blindness_due_));
      now_ = io::now();
      if (const auto deadline = op_.deadline(); deadline && *deadline <= now_) op_.on_timer(now_, runtime_);
      if (lane != nullptr) drain(*lane);
      op_.flush(runtime_);
      pass_checkpoint();
      warn_while_live();
      runtime_.tick(now_);
      if (inputs_.gave_up()) return;
      if (stopped_lane_ != nullptr) refuse_to_go_blind();
    }
  }

  // With one input stopped, time would stand still for ever while the live ones ran on.
  void refuse_to_go_blind() {
    const auto runs_on = [](const Lane& lane) { return !lane.ended && lane.is_live(); };
    if (io::stop_requested() || std::ranges::none_of(inputs_.lanes(), runs_on)) {
      blindness_due_.reset();
    } else if (!blindness_due_) {
      blindness_due_ = now_ + kTimeToStopTogether;
    } else if (*blindness_due_ <= now_) {
      throw Cut{fmt::format("{} has stopped while other inputs are live, so the pipeline ends",
                            printable(stopped_lane_->input.label()))};
    }
  }

  void drain(Lane& lane) {
    while (lane.is_flowing()) {
      for (const Event& event : scout_.gather(lane.input)) take_event(lane, event);
      switch (lane.input.next()) {
        case Input::Next::kEvent: take_event(lane, lane.input.event()); break;
        case Input::Next::kControl: take_control(lane, lane.input.control()); break;
        case Input::Next::kEndOfFile: take_end_of_file(lane); break;
        case Input::Next::kNeedsBytes: lane.drained = true; return;
      }
    }
  }

  [[gnu::always_inline]] void take_event(Lane& lane, const Event& event) {
    runtime_.count_input();
    if (event.time) raise_to(lane.newest, *event.time);
    absent_.observe(*event.fields);
    try {
      op_.on_event(event, now_, runtime_);
    } catch (const RecordError& error) {
      runtime_.reject(event, error.what());
    } catch (const MissingTime& error) {
      refuse_untimed(lane, event, error);
    }
  }

  // After events with a time, one without is a bad record. Otherwise it is the command that is wrong. A
  // resumed run had its first events before the checkpoint.
  void refuse_untimed(const Lane& lane, const Event& event, const MissingTime& error) {
    if (lane.newest > kBeginningOfTime || is_resumed(lane.input.start())) {
      return runtime_.reject(event, "the event has no time");
    }
    throw UsageError{fmt::format("{}, line {}: {}", printable(lane.input.label()), event.line, error.what())};
  }

  void take_control(Lane& lane, const Control& control) {
    const Mark mark{control.time, lane.input.index()};
    runtime_.pass_on_fields_of(control);
    switch (control.kind) {
      case Control::Kind::kWatermark:
        if (mark.time <= lane.watermark || checkpointing_.finished()) return;
        lane.watermark = mark.time;
        lane.progress = std::max(lane.progress, mark.time);
        if (control.lateness) runtime_.note_lateness(mark.input, *control.lateness);
        runtime_.note_lead(mark.input, lane.newest - mark.time);
        op_.on_watermark(mark, now_, runtime_);
        return;
      case Control::Kind::kIdle:
        lane.has_been_idle = true;
        lane.progress = std::max(lane.progress, mark.time);
        op_.on_idle(mark, now_, runtime_);
        return;
      case Control::Kind::kCheckpoint:
        if (!lane.input.ignores_checkpoints()) lane.checkpoint = control.id;
        lane.lost_at_checkpoint = control.lost;
        return;
      case Control::Kind::kEnd:
        lost_upstream_ += control.lost;
        if (lane.input.lines().file().is_regular()) {
          runtime_.explain_lost(control.lost, "before the stream was saved");
        }
        if (control.ending == Ending::kStopped && lane.input.file().is_pipe()) stopped_lane_ = &lane;
        end_lane(lane, control.ending);
        return;
      case Control::Kind::kStart:
        if (control.failed) return;  // Its writer failed just after the real one. The cut comes next.
        throw Cut{
            fmt::format("{}, line {}: the stream was cut, and another starts here; ep-merge joins streams",
                        printable(lane.input.label()), lane.input.line_number())};
      case Control::Kind::kUnknown: runtime_.control(control); return;
    }
  }

  void take_end_of_file(Lane& lane) {
    if (lane.input.start()) {
      throw Cut{fmt::format("{} was cut: it stops after line {} with no end record, so nothing pending fires",
                            printable(lane.input.label()), lane.input.line_number())};
    }
    // The writer of a plain pipe may have died of the same signal, or have failed before its first byte.
    const bool is_void =
        inputs_.lanes().size() > 1 && lane.input.file().is_pipe() && lane.input.line_number() == 0;
    end_lane(lane, io::stop_requested() || is_void ? Ending::kStopped : Ending::kComplete);
  }

  void end_lane(Lane& lane, Ending ending) {
    lane.ended = true;
    ending_ = std::max(ending_, ending);
    if (!checkpointing_.finished()) op_.on_input_end(lane.input.index(), ending, runtime_);
  }

  Ending end() {
    const bool orderly = inputs_.all_ended();
    if (!orderly) ending_ = Ending::kStopped;
    if (orderly) inputs_.refuse_records_after_end();
    const bool lives_on = checkpointing_.saves_state() && ending_ == Ending::kStopped;
    if (!lives_on && !checkpointing_.finished()) op_.on_end(ending_, runtime_);
    if (orderly) checkpointing_.pass_last(ending_);
    op_.say_totals(runtime_);
    warn();
    runtime_.add_lost(lost_upstream_);
    // Without that last checkpoint, an `end` would tell the next tool that this input stands at one.
    return orderly || !inputs_.checkpointed() ? ending_ : Ending::kCut;
  }

  void warn_while_live() {
    if (!info_.live) return;
    if (warning_due_ && *warning_due_ <= now_) warn();
    if (!absent_.has_warnings() && !unprotected_) {
      warning_due_.reset();
    } else if (!warning_due_) {
      warning_due_ = now_ + kLiveWarningDelay;
    }
  }

  void warn() {
    for (const std::string& warning : absent_.take_warnings()) runtime_.warn(warning);
    if (std::exchange(unprotected_, false)) {
      runtime_.warn(
          "warning: the stream has no checkpoints, so nothing is saved: ep-source needs the directory too");
    }
  }

  const Settings& settings_;
  Operator& op_;
  Runtime& runtime_;
  Inputs inputs_;
  Checkpointing checkpointing_;
  AbsentProperties absent_;
  Scout scout_;
  ProcessingTime now_;
  Ending ending_ = Ending::kComplete;
  std::uint64_t lost_upstream_ = 0;
  StreamInfo info_;
  bool unprotected_ = false;
  std::optional<ProcessingTime> warning_due_;
  const Lane* stopped_lane_ = nullptr;
  std::optional<ProcessingTime> blindness_due_;
};

}  // namespace

int run_operator(const Settings& settings, Job& job) {
  Runtime runtime{settings, std::move(job.destination)};
  runtime.on_stats([&](Stats& stats) { job.op->report(stats); });
  return runtime.run([&] {
    // Inputs first: opening an output FIFO waits for its reader, which may be waiting for one of ours.
    std::vector<io::File> files;
    files.reserve(settings.inputs.size());
    for (const InputSpec& input : settings.inputs) files.push_back(io::File::open_input(input.path));
    runtime.open();
    return Loop{settings, std::move(files), job, runtime}.run();
  });
}

}  // namespace ep::run

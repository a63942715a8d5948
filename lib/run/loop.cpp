#include "run/loop.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "io/clock.hpp"
#include "io/signals.hpp"
#include "run/absent_properties.hpp"
#include "run/checkpointing.hpp"
#include "run/inputs.hpp"
#include "run/opening.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// A live stream has no end at which to warn of a misspelt property.
constexpr Duration kLiveWarningDelay = 10s;

class Loop {
 public:
  Loop(const Settings& settings, std::vector<io::File> files, Operator& op, Runtime& runtime)
      : settings_(settings),
        op_(op),
        runtime_(runtime),
        inputs_(settings, std::move(files), op, runtime),
        checkpointing_(settings, op, runtime),
        absent_(op.projection()) {}

  Ending run() {
    if (!open()) return Ending::kStopped;
    try {
      read_to_end();
    } catch (const Cut& cut) {
      runtime_.warn(cut.message);
      if (!checkpointing_.saves_state()) op_.on_end(Ending::kCut, runtime_);
      return Ending::kCut;
    }
    return end();
  }

 private:
  struct Cut {
    std::string message;
  };

  bool open() {
    std::vector<const Input*> opened;
    StreamInfo info;
    for (Lane& lane : inputs_.lanes()) {
      opened.push_back(&lane.input);
      info.input_names.push_back(lane.input.label());
    }
    if (!inputs_.open_all()) return false;

    std::optional<Control> start = combined_start(opened);
    info.framed = start.has_value();
    info.live = start && start->live;
    info.commits_offsets = start && start->commits_offsets;
    live_ = info.live;
    unprotected_ = start && !start->lineage && settings_.checkpoint_directory;
    checkpointing_.join(start);
    runtime_.begin(start);
    op_.on_start(info, runtime_);
    checkpointing_.restore();
    return true;
  }

  void read_to_end() {
    while (!inputs_.all_ended()) {
      Lane* const lane = inputs_.await(earlier(op_.deadline(), warning_due_));
      now_ = io::now();
      if (const auto deadline = op_.deadline(); deadline && *deadline <= now_) op_.on_timer(now_, runtime_);
      if (lane != nullptr) drain(*lane);
      if (const std::optional<std::uint64_t> id = inputs_.take_aligned_checkpoint()) checkpointing_.pass(*id);
      warn_while_live();
      runtime_.tick(now_);
      if (inputs_.gave_up()) return;
    }
  }

  void drain(Lane& lane) {
    while (lane.is_flowing()) {
      switch (lane.input.next()) {
        case Input::Next::kEvent: take_event(lane); break;
        case Input::Next::kControl: take_control(lane, lane.input.control()); break;
        case Input::Next::kEndOfFile: take_end_of_file(lane); break;
        case Input::Next::kNeedsBytes: lane.drained = true; return;
      }
    }
  }

  void take_event(Lane& lane) {
    const Event& event = lane.input.event();
    runtime_.count_input();
    if (event.time) lane.newest = std::max(lane.newest, *event.time);
    absent_.observe(*event.fields);
    try {
      op_.on_event(event, now_, runtime_);
    } catch (const RecordError& error) {
      runtime_.reject(event, error.what());
    }
  }

  void take_control(Lane& lane, const Control& control) {
    const Mark mark{control.time, lane.input.index()};
    runtime_.pass_on_fields_of(control);
    switch (control.kind) {
      case Control::Kind::kWatermark:
        if (mark.time <= lane.watermark || checkpointing_.finished()) return;
        lane.watermark = mark.time;
        lane.progress = std::max(lane.progress, mark.time);
        runtime_.note_lead(mark.input, lane.newest - mark.time);
        op_.on_watermark(mark, now_, runtime_);
        return;
      case Control::Kind::kIdle:
        lane.progress = std::max(lane.progress, mark.time);
        op_.on_idle(mark, now_, runtime_);
        return;
      case Control::Kind::kCheckpoint: lane.checkpoint = control.id; return;
      case Control::Kind::kEnd:
        lost_upstream_ += control.lost;
        end_lane(lane, control.ending);
        return;
      case Control::Kind::kStart:
        throw Cut{fmt::format("{}, line {}: a stream starts in the middle of another; ep-merge joins streams",
                              printable(lane.input.label()), lane.input.line_number())};
      case Control::Kind::kUnknown: runtime_.control(control); return;
    }
  }

  void take_end_of_file(Lane& lane) {
    if (lane.input.start()) {
      throw Cut{fmt::format("{} was cut: it stops after line {} with no end record, so nothing pending fires",
                            printable(lane.input.label()), lane.input.line_number())};
    }
    // The writer of a plain pipe may have died of the same signal.
    end_lane(lane, io::stop_requested() ? Ending::kStopped : Ending::kComplete);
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
    warn();
    runtime_.add_lost(lost_upstream_);
    // Without that last checkpoint, an `end` would tell the next tool that this input stands at one.
    return orderly || !inputs_.checkpointed() ? ending_ : Ending::kCut;
  }

  void warn_while_live() {
    if (!live_) return;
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
  ProcessingTime now_;
  Ending ending_ = Ending::kComplete;
  std::uint64_t lost_upstream_ = 0;
  bool live_ = false;
  bool unprotected_ = false;
  std::optional<ProcessingTime> warning_due_;
};

}  // namespace

int run_operator(const Settings& settings, Operator& op, std::unique_ptr<Destination> destination) {
  // Inputs first: opening an output FIFO waits for its reader, which may be waiting for one of ours.
  std::vector<io::File> files;
  files.reserve(settings.inputs.size());
  for (const InputSpec& input : settings.inputs) files.push_back(io::File::open_input(input.path));
  Runtime runtime{settings, std::move(destination)};
  runtime.on_stats([&](Stats& stats) { op.report(stats); });
  return runtime.run([&] { return Loop{settings, std::move(files), op, runtime}.run(); });
}

}  // namespace ep::run

#include "host/run/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/text.hpp"
#include "host/run/channel_reader.hpp"
#include "host/run/checkpointing.hpp"
#include "host/run/inputs.hpp"
#include "host/run/opening.hpp"
#include "host/run/output_guard.hpp"
#include "host/run/parallel_scan.hpp"
#include "host/run/pause_signal.hpp"
#include "host/run/state_budget.hpp"

namespace ep::run {
namespace {

using namespace std::chrono_literals;

// Sources that are stopped together end within this time of each other.
constexpr Duration kTimeToStopTogether = 1s;

class Loop {
 public:
  Loop(const Settings& settings, std::vector<io::File> files, Job& job, Runtime& runtime)
      : settings_(settings),
        op_(*job.op),
        runtime_(runtime),
        budget_(job.state_budget),
        threads_(settings.threads),
        stage_(op_, files.size(), runtime),
        inputs_(settings, std::move(files), op_.projection(), stage_, runtime),
        checkpointing_(settings, job, stage_, runtime) {
    if (job.channel == nullptr) return;
    channel_.emplace(*job.channel, job.scans_for, threads_);
    inputs_.states().front().input.expect_blocks();
    // The first block may be long in coming, if the tool before has few results.
    if (!stage_.looks_for_properties()) channel_->note_all_properties_met();
  }

  Ending run() {
    if (!open()) return Ending::kStopped;
    try {
      scan_in_parallel(inputs_.states().front());
      read_to_end();
    } catch (const Cut& cut) {
      stage_.flush();
      runtime_.warn(cut.message);
      return stage_.finish(Ending::kCut, checkpointing_.saves_state());
    }
    return end();
  }

 private:
  struct Cut {
    std::string message;
  };

  bool open() {
    std::vector<Input*> opened;
    for (InputState& state : inputs_.states()) {
      opened.push_back(&state.input);
      info_.input_names.push_back(state.input.label());
    }
    if (!inputs_.open_all()) return false;
    std::optional<Control> start = combined_start(opened);
    if (start) runtime_.note_framed_input();
    lacks_checkpoints_ = start && !start->origin && settings_.checkpoint_directory;
    checkpointing_.join(start);
    runtime_.begin(start);

    info_.framed = start.has_value();
    // A stream that was live when it was saved is a replay now.
    const auto is_saved = [](const Input* input) { return input->file().is_regular(); };
    info_.live = start && start->live && !std::ranges::all_of(opened, is_saved);
    info_.finite = reads_only_files(settings_);
    info_.incremental = start && start->origin && start->origin->is_incremental;
    info_.threads = &threads_;
    info_.events_last_until_flush = channel_ && channel_->keeps_events();
    info_.should_pause = [pause = std::make_shared<PauseSignal>(checkpointing_.saves_state())] {
      return pause->is_due();
    };
    stage_.start(info_);
    checkpointing_.restore(info_);
    if (info_.live) warn_of_missing_checkpoints();
    return true;
  }

  // Gets through most of a large file on several threads, if the operator allows it.
  void scan_in_parallel(InputState& state) {
    io::File& file = state.input.lines().file();
    const auto scan = runtime_.takes_lines() ? ParallelScan::start(file, op_, info_, settings_) : nullptr;
    if (!scan) return;
    std::uint64_t position = file.position();
    while (!stage_.have_all_ended() && !io::stop_requested()) {
      const ScannedBlock* const block = scan->next();
      if (block == nullptr) break;
      position += take_scanned(state, *block);
      // Returns at once, unless stdout has closed.
      runtime_.wait(std::array{file.descriptor()}, std::nullopt);
      runtime_.tick(io::now());
    }
    file.seek(position);
  }

  // Returns how many bytes of the input that was.
  std::uint64_t take_scanned(InputState& state, const ScannedBlock& block) {
    std::uint64_t taken = 0;
    std::string_view text = block.text.view();
    for (const ScannedBlock::Piece& piece : block.pieces) {
      state.input.lines().feed(text.substr(0, piece.left_size));
      taken += piece.left_size;
      do {
        drain(state);
      } while (pass_checkpoint());
      if (stage_.have_all_ended()) break;
      state.input.lines().skip_lines(piece.lines);
      runtime_.count_input(piece.lines);
      runtime_.write_lines(text.substr(piece.left_size, piece.result_size), piece.results);
      taken += piece.done_size;
      text.remove_prefix(piece.left_size + piece.result_size);
    }
    return taken;
  }

  void read_to_end() {
    while (!stage_.have_all_ended()) {
      InputState* const state = inputs_.await(earlier(stage_.deadline(), end_due_));
      now_ = io::now();
      stage_.set_time(now_);
      if (state != nullptr) drain(*state);
      stage_.flush();
      if (budget_ != nullptr) budget_->update(bytes_in_budget_, op_.state_bytes().value_or(0));
      refuse_to_lose_work();
      pass_checkpoint();
      runtime_.tick(now_);
      if (inputs_.gave_up()) return;
      if (stopped_input_ != nullptr) end_if_others_are_live();
    }
  }

  bool pass_checkpoint() {
    const std::optional<std::uint64_t> id = stage_.take_aligned_barrier();
    if (!id) return false;
    std::uint64_t lost = 0;
    for (const InputState& state : inputs_.states()) lost += state.lost_at_checkpoint;
    checkpointing_.pass(*id, lost);
    return true;
  }

  void refuse_to_lose_work() const {
    if (!stage_.is_paused() || checkpointing_.saves_state()) return;
    throw Failure{
        "stopped in a long computation, whose results are missing; with checkpoints, the next run would go "
        "on with it"};
  }

  // With one input stopped, time would stand still for ever while the live ones ran on.
  void end_if_others_are_live() {
    const auto runs_on = [&](const InputState& state) {
      return !stage_.has_ended(state.input.index()) && state.is_live();
    };
    if (io::stop_requested() || std::ranges::none_of(inputs_.states(), runs_on)) {
      end_due_.reset();
    } else if (!end_due_) {
      end_due_ = now_ + kTimeToStopTogether;
    } else if (*end_due_ <= now_) {
      throw Cut{fmt::format("{} has stopped while other inputs are live, so the pipeline ends",
                            printable(stopped_input_->label()))};
    }
  }

  void drain(InputState& state) {
    Input& input = state.input;
    try {
      while (stage_.is_open(input.index())) {
        switch (input.next()) {
          case Input::Next::kEvent: take_event(input.event()); break;
          case Input::Next::kControl: take_control(state, input.control()); break;
          case Input::Next::kBlock: take_block(state); break;
          case Input::Next::kEndOfFile: take_end_of_file(input); break;
          case Input::Next::kNeedsBytes: state.drained = true; return;
        }
      }
    } catch (const MissingTime& error) {
      throw UsageError{
          fmt::format("{}, line {}: {}", printable(input.label()), input.line_number(), error.what())};
    }
  }

  [[gnu::always_inline]] void take_event(const Event& event) {
    runtime_.count_input();
    stage_.on_event(event);
  }

  void take_block(InputState& state) {
    const EventBlock& block = channel_->receive();
    std::size_t taken = 0;
    const auto take_until = [&](std::size_t end) {
      for (; taken < end; ++taken) {
        if (Event& event = channel_->event(taken); state.input.accept(event)) take_event(event);
      }
    };
    for (const EventBlock::TimeRecord& record : block.time_records()) {
      take_until(record.events_before);
      state.input.count_record_of_block();
      take_control(state, record.control);
    }
    take_until(block.size());
    stage_.flush();
    if (!stage_.looks_for_properties()) channel_->note_all_properties_met();
    channel_->release();
  }

  void take_control(InputState& state, const Control& control) {
    const Input& input = state.input;
    const Mark mark{control.time, input.index()};
    const bool moves_time = control.kind == Control::Kind::kWatermark || control.kind == Control::Kind::kIdle;
    if (moves_time && is_unreadable(input)) return;
    // What is attached to this record must go out with it, and not with another that was put off.
    const bool has_attachment =
        control.lateness || !control.unknown_inside.empty() || !control.unknown_beside.empty();
    if (has_attachment) stage_.flush();
    runtime_.pass_on_fields_of(control);
    switch (control.kind) {
      case Control::Kind::kWatermark:
        if (control.lateness) runtime_.note_lateness(mark.input, *control.lateness);
        runtime_.note_lead(mark.input, stage_.newest_of(mark.input) - mark.time);
        stage_.on_watermark(mark);
        break;
      case Control::Kind::kIdle:
        state.has_been_idle = true;
        stage_.on_idle(mark);
        break;
      case Control::Kind::kCheckpoint:
        if (!input.ignores_checkpoints()) stage_.on_barrier(mark.input, control.id);
        state.lost_at_checkpoint = control.lost;
        break;
      case Control::Kind::kEnd: take_end(input, control); break;
      case Control::Kind::kStart:
        if (control.failed) break;  // Its writer failed just after the real one. The cut comes next.
        if (input.is_assumed_plain()) {
          throw Cut{
              fmt::format("{} starts a stream, but was silent for so long that the run began as plain JSON "
                          "Lines; read the other inputs with ep-source",
                          printable(input.label()))};
        }
        throw Cut{
            fmt::format("{}, line {}: the stream was cut, and another starts here; ep-merge joins streams",
                        printable(input.label()), input.line_number())};
      case Control::Kind::kUnknown:
        is_tombstone(control) ? stage_.on_tombstone(control, mark.input) : runtime_.control(control);
        break;
    }
    if (has_attachment) stage_.flush();
  }

  // As with InputGate::is_misread(), but its lines never become events.
  bool is_unreadable(const Input& input) {
    return input.has_only_rejections() && inputs_.states().size() > 1 && !is_resumed(input.start());
  }

  Ending stopped_if_unreadable(const Input& input, Ending ending) {
    if (ending != Ending::kComplete || !is_unreadable(input)) return ending;
    runtime_.warn(fmt::format("all lines of {} were rejected, so time does not move on{}",
                              printable(input.label()),
                              input.start() ? "" : "; read it with <(ep-source FILE)"));
    return Ending::kStopped;
  }

  void take_end(const Input& input, const Control& end) {
    lost_upstream_ += end.lost;
    if (input.file().is_regular()) runtime_.explain_lost(end.lost, "before the stream was saved");
    if (end.is_provisional) stage_.on_provisional_input();
    Ending ending = stopped_if_unreadable(input, end.ending);
    // The end of an incremental run does not move time anyway, and the next run must read on from it.
    if (ending == Ending::kComplete && inputs_.states().size() > 1 && !info_.incremental &&
        runtime_.is_unproven(input.index())) {
      runtime_.warn(
          fmt::format("a command before {} wrote nothing or rejected everything, as if it had failed, so "
                      "time stops at the last watermark of that input",
                      printable(input.label())));
      ending = Ending::kStopped;
    }
    if (ending == Ending::kStopped && input.file().is_pipe()) stopped_input_ = &input;
    stage_.on_input_end(input.index(), checkpointing_.on_input_end(ending));
  }

  void take_end_of_file(const Input& input) {
    if (input.start()) {
      throw Cut{fmt::format("{} was cut: it stops after line {} with no end record, so nothing pending fires",
                            printable(input.label()), input.line_number())};
    }
    // The writer of a plain pipe may have died of the same signal, or have failed before its first byte.
    const bool is_void = inputs_.states().size() > 1 && input.file().is_pipe() && input.line_number() == 0;
    const Ending ending = io::stop_requested() || is_void ? Ending::kStopped : Ending::kComplete;
    stage_.on_input_end(input.index(), stopped_if_unreadable(input, ending));
  }

  Ending end() {
    const bool is_orderly = stage_.have_all_ended();
    if (is_orderly) inputs_.refuse_records_after_end();
    if (is_orderly && info_.incremental && stage_.has_state()) inputs_.warn_of_input_far_behind();
    const Ending ending = checkpointing_.finish(is_orderly ? Ending::kComplete : Ending::kStopped);
    refuse_to_lose_work();
    if (is_orderly) checkpointing_.pass_last();
    warn_of_missing_checkpoints();
    if (stage_.is_provisional()) runtime_.note_provisional();
    runtime_.add_lost(lost_upstream_);
    // Without that last checkpoint, an `end` would tell the next tool that this input stands at one.
    return is_orderly || !inputs_.checkpointed() ? ending : Ending::kCut;
  }

  void warn_of_missing_checkpoints() {
    if (!std::exchange(lacks_checkpoints_, false)) return;
    runtime_.warn(
        "warning: the stream has no checkpoints, so nothing is saved: ep-source needs the directory too");
  }

  const Settings& settings_;
  Operator& op_;
  Runtime& runtime_;
  StateBudget* budget_;
  ThreadPool threads_;
  Stage stage_;
  Inputs inputs_;
  Checkpointing checkpointing_;
  std::optional<ChannelReader> channel_;

  StreamInfo info_;
  ProcessingTime now_;
  std::uint64_t lost_upstream_ = 0;
  std::uint64_t bytes_in_budget_ = 0;
  bool lacks_checkpoints_ = false;
  const Input* stopped_input_ = nullptr;
  std::optional<ProcessingTime> end_due_;
};

}  // namespace

int run_operator(const Settings& settings, Job& job) {
  Runtime runtime{settings, std::move(job.destination)};
  runtime.on_stats([&](Stats& stats) { job.op->report(stats); });
  runtime.on_sample([&](metrics::Sample& sample) { sample.state_bytes = job.op->state_bytes(); });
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

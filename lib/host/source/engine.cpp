#include "host/source/engine.hpp"

#include <fmt/format.h>

#include <thread>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/source/liveness.hpp"
#include "core/base/error.hpp"
#include "host/recovery/source_checkpoints.hpp"
#include "host/run/runtime.hpp"
#include "host/source/checkpoint_schedule.hpp"
#include "host/source/committer.hpp"
#include "host/source/emitter.hpp"
#include "host/source/progress_line.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr int kMessagesPerTick = 128;
constexpr Duration kPatienceWithPipe = 5s;
constexpr Duration kBetweenCommits = 1s;
constexpr Duration kPatienceWithSinks = 10s;
constexpr std::uint64_t kMostWarnings = 3;

std::optional<Duration> lateness_for(const Feed& feed, Lateness lateness) {
  if (lateness.kind == Lateness::Kind::kDuration) return lateness.duration;
  if (lateness.kind == Lateness::Kind::kUnsaid && feed.is_endless()) return kLiveLateness;
  return std::nullopt;
}

class Engine final : public FeedListener {
 public:
  Engine(Feed& feed, EventMaker& maker, const Options& options, const run::Settings& settings,
         std::unique_ptr<run::Destination> destination)
      : feed_(feed),
        maker_(maker),
        options_(options),
        settings_(settings),
        out_(settings, std::move(destination)) {
    if (!feed.is_rereadable() && !live_ && options.timing.lateness.kind == Lateness::Kind::kUnsaid) {
      pipe_note_due_ = now_ + kPatienceWithPipe;
    }
  }

  int run();

  SplitId add_split() override { return lanes_.add(); }
  void set_caught_up(Lane lane, bool caught_up) override { lanes_.set_caught_up(lane, caught_up); }
  void finish_split(Lane lane) override { lanes_.finish(lane); }
  void promise(Lane lane, EventTime time) override { lanes_.promise(lane, time); }
  void report_missing(std::string_view what) override {
    if (!options_.timing.skip_missing)
      throw Failure{fmt::format("{}; --skip-missing goes on without them", what)};
    warn(what);
  }
  void still_opening() override { progress_.update("looking ahead:", feed_, io::now()); }
  void warn(std::string_view message) override {
    progress_.clear();
    out_.warn(message);
  }

 private:
  Ending work();
  void begin();
  void open();
  void read_all();
  Feed::Result read_some();
  void take_message();
  void observe(const Event& event);
  bool is_from_future(EventTime time);
  void take_control(const Control& control);
  void reject(std::string_view cause);
  void tick();
  void wait();
  Ending finish();

  void checkpoint(bool last);
  void save(StateWriter& out);
  void restore(StateReader& in);
  void commit(bool last);
  void commit_last_checkpoint();

  Feed& feed_;
  EventMaker& maker_;
  const Options& options_;
  const run::Settings& settings_;
  std::optional<recovery::SourceCheckpoints> checkpoints_;
  run::Runtime out_;
  ProcessingTime now_ = io::now();

  const std::optional<Duration> lateness_ = lateness_for(feed_, options_.timing.lateness);
  const bool live_ = feed_.is_endless() || (!feed_.is_rereadable() && lateness_);
  Lanes lanes_{lateness_};
  Liveness liveness_{lanes_, options_.timing, lateness_, now_};
  Emitter emitter_{out_, lanes_, options_.timing};
  Committer committer_{feed_};
  ProgressLine progress_{now_};

  formats::Message message_;
  Lane lane_ = 0;
  bool opened_ = false;
  bool finished_ = false;
  bool relays_stream_ = false;  // It reads a saved stream, which brings its own watermarks and idle records.
  bool saved_stream_stopped_ = false;
  std::uint64_t from_future_ = 0;

  CheckpointSchedule schedule_{options_.timing.checkpoint_every, !options_.timing.speed, now_};
  ProcessingTime commit_due_ = now_ + kBetweenCommits;
  std::optional<ProcessingTime> pipe_note_due_;
};

int Engine::run() {
  const int status = out_.run([this] { return work(); });
  if (checkpoints_ && feed_.commits() && opened_ && status != run::kExitFailed) commit_last_checkpoint();
  return status;
}

Ending Engine::work() {
  if (settings_.checkpoint_directory) {
    checkpoints_.emplace(run::checkpoint_options(settings_));
  }
  // On `start` a sink empties its file, which may be one of ours. So the files are measured first.
  feed_.measure();
  out_.open();
  begin();
  try {
    open();
    if (opened_) read_all();
  } catch (const Failure&) {
    progress_.clear();
    if (!checkpoints_) emitter_.release_all();
    throw;
  }
  return finish();
}

void Engine::begin() {
  Control start{.kind = Control::Kind::kStart, .live = live_};
  start.commits_offsets = feed_.commits() && !checkpoints_;
  if (checkpoints_) start.origin = checkpoints_->origin();
  out_.begin(start);
  out_.flush();
  out_.on_stats([this](Stats& stats) {
    maker_.report(stats);
    if (live_) stats.add("ahead", from_future_);
  });
  maker_.begin(feed_.default_name(), [this](std::string_view message) { warn(message); });
}

void Engine::open() {
  // The state is empty if a run was stopped before it had opened its feed.
  if (checkpoints_ && checkpoints_->resumed() && !checkpoints_->resumed()->state.empty()) {
    StateReader state = checkpoints_->resumed()->reader();
    restore(state);
    feed_.open(*this, &state);
  } else {
    feed_.open(*this, nullptr);
    // Where a live source began, such as the end of a topic, cannot be found again after a crash.
    if (live_) schedule_.restart(now_);
  }
  opened_ = !io::stop_requested();
}

void Engine::read_all() {
  while (!finished_ && !io::stop_requested()) {
    const Feed::Result result = read_some();
    if (finished_) return;
    tick();
    if (result == Feed::Result::kNothingYet) wait();
  }
  if (finished_ || !feed_.drain()) return;
  while (read_some() == Feed::Result::kMessage) out_.tick(io::now());
}

Feed::Result Engine::read_some() {
  for (int left = options_.timing.speed ? 1 : kMessagesPerTick; left > 0; --left) {
    const Feed::Result result = feed_.next(message_, lane_);
    if (result != Feed::Result::kMessage) {
      finished_ = result == Feed::Result::kFinished;
      return result;
    }
    take_message();
  }
  return Feed::Result::kMessage;
}

void Engine::take_message() {
  lanes_.set_caught_up(lane_, false);
  if (message_.control != nullptr) return take_control(*message_.control);
  out_.count_input();
  const Event* event = nullptr;
  try {
    event = maker_.make(message_);
  } catch (const RecordError& error) {
    reject(error.what());
  }
  if (event == nullptr) return;
  observe(*event);
  emitter_.event(*event);
}

void Engine::observe(const Event& event) {
  if (live_) liveness_.on_event(lane_, message_.timestamp);
  if (!event.time || (live_ && is_from_future(*event.time))) return;
  if (message_.event != nullptr && !options_.retimes_streams()) return;
  lanes_.observe(lane_, *event.time);
}

bool Engine::is_from_future(EventTime time) {
  if (!liveness_.is_too_far_ahead(time, now_) || !liveness_.is_too_far_ahead(time, io::now())) return false;
  if (++from_future_ <= kMostWarnings) {
    warn(fmt::format(
        "{}: an event at {} is more than --max-ahead ({}) in the future, and does not move the watermark",
        message_.input, calendar::format_rfc3339(time), format_duration(options_.timing.max_ahead)));
  }
  return true;
}

// A control record of a saved stream.
void Engine::take_control(const Control& control) {
  using Kind = Control::Kind;
  relays_stream_ = !options_.retimes_streams();
  out_.pass_on_fields_of(control);
  if (control.kind == Kind::kWatermark && relays_stream_) {
    lanes_.take_watermark(lane_, control.time);
    emitter_.watermark();
  } else if (control.kind == Kind::kIdle && relays_stream_ && lanes_.size() == 1) {
    emitter_.idle(control.time);
  } else if (control.kind == Kind::kEnd) {
    out_.add_lost(control.lost);
    out_.explain_lost(control.lost, "before the stream was saved");
    saved_stream_stopped_ = saved_stream_stopped_ || control.ending == Ending::kStopped;
    // A followed file may go on with another stream, and goes idle if it does not.
    if (control.ending == Ending::kStopped && !feed_.is_endless()) lanes_.hold_at(lane_);
  } else if (control.kind == Kind::kUnknown) {
    out_.control(control);
  }
}

void Engine::reject(std::string_view cause) {
  run::Rejection rejection{.cause = cause,
                           .input = message_.input,
                           .line = message_.line,
                           .record = message_.original,
                           .count = message_.records};
  if (message_.line == 0) {
    rejection.offset = message_.offset ? static_cast<std::uint64_t>(*message_.offset) : message_.byte_offset;
  }
  out_.count_input(message_.records - 1);  // The message was counted as one.
  progress_.clear();
  out_.reject(rejection);
}

void Engine::tick() {
  now_ = io::now();
  out_.tick(now_);
  if (live_) liveness_.tick(now_);
  if (checkpoints_ && schedule_.tick(now_)) checkpoint(false);
  if (feed_.commits() && now_ >= commit_due_) commit(false);
  if (pipe_note_due_ && now_ >= *pipe_note_due_) {
    pipe_note_due_.reset();
    if (!relays_stream_ && !maker_.events_lack_time()) {
      warn(
          "the input is a pipe, so matches wait for its end; a live pipe wants --lateness, such as "
          "--lateness 5s");
    }
  }
  progress_.update("read", feed_, now_);
}

void Engine::wait() {
  schedule_.on_caught_up();
  emitter_.watermark();
  if (live_ && !relays_stream_) {
    if (const std::optional<EventTime> time = liveness_.take_idle_time()) emitter_.idle(*time);
  }
  ProcessingTime deadline = now_ + (live_ ? Liveness::kTick : kBetweenCommits);
  if (checkpoints_) deadline = std::min(deadline, schedule_.due());
  out_.wait(feed_.descriptors(), run::earlier(deadline, feed_.deadline()));
}

Ending Engine::finish() {
  const bool complete = finished_ && !saved_stream_stopped_;
  if (complete) {
    emitter_.complete();
  } else if (finished_ || !checkpoints_) {
    // A run that will be resumed adds nothing for having been stopped.
    emitter_.watermark();
    emitter_.release_all();
  }
  if (checkpoints_) {
    checkpoint(true);
  } else if (feed_.commits() && opened_) {
    commit(true);
  }
  progress_.clear();
  maker_.report_totals();
  if (from_future_ > kMostWarnings) warn(fmt::format("{} events were beyond --max-ahead", from_future_));
  return complete ? Ending::kComplete : Ending::kStopped;
}

void Engine::checkpoint(bool last) {
  out_.flush_for_checkpoint();
  StateWriter state;
  if (opened_) save(state);
  const Control record =
      opened_ ? checkpoints_->save(state.bytes(), last) : checkpoints_->save_unchanged(last);
  if (opened_) committer_.mark([this, id = record.id] { return checkpoints_->newest_complete() >= id; });
  out_.control(record);
  schedule_.on_checkpoint(io::now());
}

void Engine::save(StateWriter& out) {
  for (const bool flag : {finished_, relays_stream_, saved_stream_stopped_}) out.flag(flag);
  out.number(out_.lost());
  maker_.save(out);
  lanes_.save(out);
  liveness_.save(out);
  emitter_.save(out);
  feed_.save(out);
}

// All but the feed's position, which is left in `in`.
void Engine::restore(StateReader& in) {
  for (bool* flag : {&finished_, &relays_stream_, &saved_stream_stopped_}) *flag = in.flag();
  out_.add_lost(in.number());
  out_.explain_lost(out_.lost(), "before the checkpoint");
  maker_.restore(in);
  lanes_.restore(in);
  liveness_.restore(in);
  emitter_.restore(in);
}

void Engine::commit(bool last) {
  if (!checkpoints_) {
    committer_.mark([this, held = emitter_.held_until()] { return emitter_.has_written(held); });
    out_.flush();
  }
  committer_.commit(last);
  commit_due_ = io::now() + kBetweenCommits;
}

// The sinks are still at work on it. If they take too long, the next run commits in our place.
void Engine::commit_last_checkpoint() {
  const ProcessingTime deadline = io::now() + kPatienceWithSinks;
  while (!committer_.is_newest_safe() && io::now() < deadline) std::this_thread::sleep_for(10ms);
  committer_.commit(true);
}

}  // namespace

int write_stream(Feed& feed, EventMaker& maker, const Options& options, const run::Settings& settings,
                 std::unique_ptr<run::Destination> destination) {
  if (settings.checkpoint_directory && !feed.is_rereadable()) {
    throw UsageError{"checkpoints need a file or Kafka: a pipe cannot be read again after a crash"};
  }
  return Engine{feed, maker, options, settings, std::move(destination)}.run();
}

}  // namespace ep::source

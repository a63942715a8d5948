#include "host/source/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "host/recovery/source_checkpoints.hpp"
#include "host/run/runtime.hpp"
#include "host/source/checkpoint_schedule.hpp"
#include "host/source/committer.hpp"
#include "host/source/cost_probe.hpp"
#include "host/source/parallel_reader.hpp"
#include "host/source/progress_line.hpp"
#include "host/source/timekeeper.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMessagesPerTick = 128;
constexpr Duration kBetweenCommits = 1s;

// What a source's state begins with.
struct RunProgress {
  bool has_finished = false;
  bool has_read = false;

  static RunProgress read(StateReader& in) { return {in.flag(), in.version() == 1 || in.flag()}; }
  // The state is empty if a run was stopped before it had opened its feed.
  static RunProgress of(const recovery::Checkpoint& checkpoint) {
    StateReader in = checkpoint.reader();
    return in.at_end() ? RunProgress{} : read(in);
  }
};

class Engine {
 public:
  Engine(Feed& feed, EventMaker& maker, const Options& options, const run::Settings& settings,
         std::unique_ptr<run::Destination> destination)
      : feed_(feed),
        maker_(maker),
        options_(options),
        settings_(settings),
        out_(settings, std::move(destination)) {}

  int run();

 private:
  Ending work();
  void find_checkpoint(const recovery::Options& options);
  void begin();
  void open();
  void resume(FeedListener& listener);
  void read_all();
  Feed::Result read_some();
  void tick();
  void wait();
  Ending finish();

  void checkpoint(bool last);
  void save(StateWriter& out);
  void restore(StateReader& in);
  void mark_position(std::uint64_t checkpoint);
  void commit(bool last);
  bool have_others_finished() const {
    return std::ranges::all_of(checkpoints_->other_sources(), [](const recovery::Checkpoint& other) {
      return RunProgress::of(other).has_finished;
    });
  }
  bool is_incremental() const { return checkpoints_ && checkpoints_->is_automatic() && feed_.end(); }

  Feed& feed_;
  EventMaker& maker_;
  const Options& options_;
  const run::Settings& settings_;
  std::optional<recovery::SourceCheckpoints> checkpoints_;
  run::Runtime out_;
  ProcessingTime now_ = io::now();

  ProgressLine progress_{now_};
  Timekeeper time_{feed_, options_, out_, progress_};
  Intake intake_{maker_, time_, out_, progress_};
  std::optional<ParallelReader> parallel_;
  CostProbe cost_{kMessagesPerTick};
  Committer committer_{feed_, checkpoints_};

  formats::Message message_;
  std::string fingerprint_;
  RunProgress before_;
  bool opened_ = false;
  bool finished_ = false;

  CheckpointSchedule schedule_{options_.timing.checkpoint_every, !options_.timing.speed, now_};
  ProcessingTime commit_due_ = now_ + kBetweenCommits;
};

int Engine::run() {
  const int status = out_.run([this] { return work(); });
  if (checkpoints_ && feed_.commits() && opened_ && status != run::kExitFailed) committer_.finish();
  return status;
}

Ending Engine::work() {
  if (const auto options = checkpoint_options(feed_, settings_)) find_checkpoint(*options);
  if (checkpoints_) fingerprint_ = fingerprint(feed_, time_, settings_);
  feed_.measure();
  out_.open();
  begin();
  try {
    open();
    if (opened_) read_all();
  } catch (const Failure&) {
    progress_.clear();
    if (!checkpoints_) time_.release_all();
    throw;
  }
  return finish();
}

void Engine::find_checkpoint(const recovery::Options& options) {
  checkpoints_.emplace(options,
                       recovery::SourceCheckpoints::Group{
                           .claims = feed_.commits() ? feed_.read_claims(time_) : std::set<std::string>{},
                           .warn = [this](std::string_view message) { time_.warn(message); },
                           .report_missing = [this](std::string_view what) { time_.report_missing(what); }});
  if (checkpoints_->resumed() && !checkpoints_->follows_finished_run()) {
    before_ = RunProgress::of(*checkpoints_->resumed());
  }
  // A group's run that was cut at its very end goes on, unless a second source has to catch up first.
  const bool goes_on = checkpoints_->is_automatic() && (!feed_.end() || have_others_finished());
  finished_ = before_.has_finished && !goes_on;
}

void Engine::begin() {
  Control start{.kind = Control::Kind::kStart, .live = time_.is_live()};
  if (checkpoints_) {
    start.origin = checkpoints_->origin();
    start.origin->fingerprint = fingerprint_;
    start.origin->topics = feed_.topics();
    start.origin->has_group = feed_.commits();
    start.origin->is_incremental = is_incremental();
    start.origin->starts_afresh = start.origin->resumed_from > 0 && !before_.has_read;
  }
  out_.begin(start);
  out_.flush();
  out_.on_stats([this](Stats& stats) {
    maker_.report(stats);
    time_.report(stats);
  });
  out_.on_sample([this](metrics::Sample& sample) {
    if (!opened_) return;
    feed_.measure_lag([&](const std::string& topic, std::int32_t partition, std::int64_t messages) {
      sample.consumer_lags.push_back({topic, partition, messages});
    });
  });
  maker_.begin("", [this](std::string_view message) { time_.warn(message); });
}

void Engine::open() {
  // A live feed must be asked afresh after each write that may have blocked, so it cannot be read ahead.
  if (settings_.file_threads > 1 && !feed_.is_endless() && !options_.timing.speed) {
    parallel_.emplace(feed_, time_, maker_, intake_, *settings_.file_threads);
  }
  FeedListener& listener = parallel_ ? parallel_->listener() : time_;
  if (checkpoints_ && checkpoints_->resumed() && !checkpoints_->resumed()->state.empty()) {
    resume(listener);
  } else {
    if (is_incremental()) time_.make_incremental(*feed_.end());
    if (checkpoints_ && !checkpoints_->is_automatic()) feed_.wait_for_all();
    committer_.wait_for_fence(time_);
    feed_.open(listener, nullptr);
    // Where a live source began, such as the end of a topic, cannot be found again after a crash.
    if (time_.is_live()) schedule_.restart(now_);
  }
  opened_ = !io::stop_requested();
}

void Engine::resume(FeedListener& listener) {
  StateReader state = checkpoints_->resumed()->reader();
  restore(state);
  if (checkpoints_->is_automatic() && !finished_) {
    time_.reopen();
    feed_.renew_end();
  }
  if (is_incremental()) time_.make_incremental(*feed_.end());
  // It reads nothing, whatever its own --to says.
  if (is_incremental() && finished_) time_.stop_time_at(kBeginningOfTime);
  feed_.open(listener, &state);
  if (finished_ && checkpoints_->is_automatic()) {
    time_.warn("the last run was cut after this source had ended, so its newer messages wait for the next");
  } else if (finished_ && have_others_finished()) {
    time_.warn(fmt::format("this run had finished, so it has nothing to add; to run it again, remove {}",
                           *settings_.checkpoint_directory));
  }
}

void Engine::read_all() {
  time_.tick(io::now());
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
  // Where the stages alone keep every core busy, threads pay only if this one is by far the slowest.
  const bool uses_threads = parallel_ && (settings_.threads > 1 || cost_.is_costly(message_));
  std::optional<Feed::Result> result = uses_threads ? parallel_->step(message_) : std::nullopt;
  if (!result) result = intake_.take_from(feed_, message_, options_.timing.speed ? 1 : kMessagesPerTick);
  finished_ = result == Feed::Result::kFinished;
  return *result;
}

void Engine::tick() {
  now_ = io::now();
  out_.tick(now_);
  time_.tick(now_);
  if (checkpoints_ && schedule_.tick(now_)) checkpoint(false);
  if (feed_.commits() && now_ >= commit_due_) commit(false);
  progress_.update("read", feed_, now_);
}

void Engine::wait() {
  schedule_.on_caught_up();
  ProcessingTime deadline = time_.on_caught_up(now_).value_or(now_ + kBetweenCommits);
  if (checkpoints_) deadline = std::min(deadline, schedule_.due());
  out_.wait(feed_.descriptors(), earlier(deadline, feed_.deadline()));
}

Ending Engine::finish() {
  if (out_.lost() > 0 && !maker_.events_lack_time() && !time_.has_had_time()) out_.note_all_rejected();
  if (feed_.has_bytes_from_pipe()) out_.note_bytes_from_pipe();
  const Ending ending = time_.finish(finished_, checkpoints_.has_value());
  if (checkpoints_) {
    checkpoint(true);
  } else if (feed_.commits() && opened_) {
    commit(true);
  }
  progress_.clear();
  maker_.report_totals();
  return ending;
}

void Engine::checkpoint(bool last) {
  out_.flush_for_checkpoint();
  StateWriter state;
  if (opened_) save(state);
  const bool offers_offsets = opened_ && time_.has_written(time_.held_until());
  std::string offsets = offers_offsets ? feed_.offsets_for_sink(checkpoints_->claim_by_sink()) : "";
  const Control record = opened_ ? checkpoints_->save(state.bytes(), std::move(offsets), last)
                                 : checkpoints_->save_unchanged(last);
  if (opened_) mark_position(record.id);
  out_.control(record);
  schedule_.on_checkpoint(io::now());
}

void Engine::save(StateWriter& out) {
  out.flag(finished_);
  out.flag(before_.has_read || out_.has_read());
  time_.save_flags(out);
  out.number(out_.lost());
  maker_.save(out);
  time_.save(out, checkpoints_->log());
  feed_.save(out);
}

// All but the feed's position, which is left in `in`.
void Engine::restore(StateReader& in) {
  RunProgress::read(in);
  time_.restore_flags(in);
  const std::uint64_t lost = in.number();
  if (!checkpoints_->follows_finished_run()) out_.restore_lost(lost);
  maker_.restore(in);
  time_.restore(in, checkpoints_->log());
}

void Engine::mark_position(std::uint64_t checkpoint) {
  committer_.mark([this, held = time_.held_until()] { return time_.has_written(held); }, checkpoint);
}

void Engine::commit(bool last) {
  if (!checkpoints_) {
    mark_position(0);
    out_.flush();
  }
  committer_.commit(last);
  commit_due_ = io::now() + kBetweenCommits;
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

#include "host/source/committer.hpp"

#include <sys/utsname.h>

#include <filesystem>
#include <thread>

#include "connect/io/clock.hpp"
#include "connect/io/pipe_note.hpp"
#include "connect/io/signals.hpp"
#include "host/recovery/names.hpp"

namespace ep::source {

std::optional<recovery::Options> checkpoint_options(const Feed& feed, const run::Settings& settings) {
  recovery::Options options = run::checkpoint_options(settings);
  if (options.directory) return options;
  if (!feed.commits() || !io::pipe_id("-", io::standard_streams().output)) return std::nullopt;
  // All of a user's pipelines share the directory, and other clusters may have the same topic and group.
  options.command += " at " + feed.cluster();
  options.spellings.clear();
  return options;
}

// The same command reads other files on another machine or in another folder.
std::string fingerprint(Feed& feed, FeedListener& listener, const run::Settings& settings) {
  std::string place = feed.read_cluster_id(listener);
  if (place.empty()) {
    utsname machine{};
    uname(&machine);
    std::error_code ignored;
    place = std::string{machine.nodename} + ':' + std::filesystem::current_path(ignored).string();
  }
  return recovery::participant_name(settings.command, place);
}

void Committer::mark(std::function<bool()> is_written, std::uint64_t checkpoint) {
  // While nothing becomes safe, the newest mark moves on instead of being joined by more.
  constexpr std::size_t kMostMarks = 64;
  if (!feed_.commits()) return;
  if (marks_.size() == kMostMarks) marks_.pop_back();
  StateWriter position;
  feed_.save(position);
  const bool holds_events = !is_written();
  marks_.push_back({std::string{position.bytes()}, std::move(is_written), checkpoint, holds_events});
}

void Committer::commit(bool last) {
  const recovery::Delivered delivered =
      checkpoints_ ? checkpoints_->newest_delivered() : recovery::Delivered{};
  const auto is_safe = [&](const Mark& mark) {
    return checkpoints_ ? mark.checkpoint <= delivered.id : mark.is_written();
  };
  bool has_moved = false;
  for (; !marks_.empty() && is_safe(marks_.front()); marks_.pop_front()) {
    safe_ = std::move(marks_.front());
    has_moved = true;
  }
  // A commit from here could undo a later one of the sink's.
  if (delivered.has_offsets) safe_.reset();
  if (!safe_ || !(has_moved || last)) return;
  StateReader position{safe_->position};
  feed_.commit(position, checkpoints_ ? checkpoints_->claim(safe_->holds_events) : "", last);
}

// A pipeline need not have a sink, so the wait for one is short unless another copy is known to have had one.
void Committer::wait_for_fence(FeedListener& listener) const {
  using namespace std::chrono_literals;
  if (!checkpoints_ || checkpoints_->resumed() || !feed_.commits()) return;
  const Duration time_to_appear = checkpoints_->takes_over() ? 15s : 1s;
  constexpr Duration kTimeToFence = 45s;
  const ProcessingTime began = io::now();
  while (!checkpoints_->has_ready_sink() && !io::stop_requested()) {
    if (io::now() - began > (checkpoints_->has_running_sink() ? kTimeToFence : time_to_appear)) {
      if (!checkpoints_->takes_over()) return;
      return listener.warn(
          "warning: no ep-sink has started, so if the group's last pipeline still runs, results may be "
          "repeated");
    }
    std::this_thread::sleep_for(10ms);
  }
}

void Committer::finish() {
  if (!marks_.empty()) wait_for_sinks();
  commit(true);
}

// If the sinks fail, or take too long after an interrupt, the next run commits in this one's place.
void Committer::wait_for_sinks() const {
  using namespace std::chrono_literals;
  constexpr Duration kTimeoutAfterStop = 10s;
  ProcessingTime sink_seen = io::now();
  ProcessingTime not_stopped = sink_seen;
  while (checkpoints_->newest_delivered().id < marks_.back().checkpoint) {
    const ProcessingTime now = io::now();
    if (checkpoints_->has_running_sink()) sink_seen = now;
    if (!io::stop_requested()) not_stopped = now;
    if (now - sink_seen > recovery::kTimeForSinkToAppear || now - not_stopped > kTimeoutAfterStop) return;
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace ep::source

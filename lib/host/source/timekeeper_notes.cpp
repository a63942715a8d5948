// What a Timekeeper tells the user: of events ahead of the clock, of the lateness, and of what holds time
// back.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "core/time/rfc3339.hpp"
#include "host/source/timekeeper.hpp"

namespace ep::source {
namespace {

std::string roughly(Duration duration) {
  return format_duration(std::chrono::ceil<std::chrono::seconds>(duration));
}

std::string place_of(const formats::Message& message) {
  if (message.line > 0) return fmt::format("{}, line {}", message.input, message.line);
  return message.offset ? fmt::format("{}, offset {}", message.input, *message.offset)
                        : std::string{message.input};
}

}  // namespace

void Timekeeper::note_event_ahead(EventTime time, const formats::Message& message) {
  if (++ahead_ > kMostNamedAhead) return;
  warn(fmt::format("{}: the event at {} is {} ahead of the clock, and is held until its time comes",
                   place_of(message), calendar::format_rfc3339(time), roughly(time - wall_)));
}

void Timekeeper::note_leap(const formats::Message& message) {
  if (!strays_.has_strays()) place_of_leap_ = place_of(message);
}

void Timekeeper::note_stray(EventTime time) {
  warn(
      fmt::format("{}: the event at {} is far ahead of the clock and of the events around it, so it and any "
                  "like it do not move time",
                  place_of_leap_, calendar::format_rfc3339(time)));
}

void Timekeeper::note_unusable_input() {
  if (!unusable_.empty()) warn("time is held back by " + unusable_.describe());
}

// A good record often follows a bad first one at once.
void Timekeeper::remind_of_unusable_input(ProcessingTime now) {
  if (unusable_.empty()) return unusable_note_due_.reset();
  if (!unusable_note_due_) unusable_note_due_ = now + options_.timing.idle;
  if (now < *unusable_note_due_) return;
  unusable_note_due_ = now + std::chrono::minutes{10};
  note_unusable_input();
}

void Timekeeper::note_replayed_pipe() {
  const std::optional<SplitId> split = splits_.holding_back();
  const bool has_times = std::max(splits_.newest(), newest_written_early_) != kBeginningOfTime;
  if (!has_times || !split || !is_replayed_pipe(*split) || pipes_[*split].is_catching_up()) return;
  replay_note_due_ = ProcessingTime{kEndOfTime.time_since_epoch()};
  warn(fmt::format(
      "time is held back by {}: it has had no event of the present time, so results wait for one, "
      "or for its end; if it is live and runs behind the clock, give --lateness",
      feed_.name_of(*split)));
  suggest_zone();
}

// The ups and downs within a backlog delay nothing, so only what comes of them is told.
void Timekeeper::announce_lateness() {
  const Duration lateness = splits_.adaptive().value();
  if (options_.timing.lateness.kind != Lateness::Kind::kUnsaid || lateness == announced_lateness_ ||
      splits_.has_backlog()) {
    return;
  }
  if (lateness < std::exchange(announced_lateness_, lateness)) {
    return warn(fmt::format("events are less out of order than before, so the lateness is now {}",
                            roughly(lateness)));
  }
  warn(fmt::format("events are up to {} out of order, so the lateness is now {}{}",
                   roughly(splits_.adaptive().disorder()), roughly(lateness),
                   lateness == AdaptiveLateness::kCeiling ? ", which is the most without --lateness" : ""));
}

void Timekeeper::suggest_zone() {
  constexpr std::uint64_t kTelling = 10;
  if (far_ahead_in_a_row_ < (splits_.newest() == kBeginningOfTime ? 1 : kTelling)) return;
  if (std::exchange(has_suggested_zone_, true)) return;
  warn("all recent events are ahead of the clock; if their times are local, name the time zone with --zone");
}

void Timekeeper::report_stall(const StallDetector::Stall& stall) {
  const std::string name = feed_.name_of(stall.split);
  const bool has_caught_up = splits_.newest() >= wall_ - LivePipeDetector::kRecent;
  if (splits_[stall.split].interrupted && live_ && has_caught_up) {
    throw Failure{fmt::format("{} has ended early, so time cannot move on for the live inputs", name)};
  }
  // note_replayed_pipe() has a better explanation.
  if (is_replayed_pipe(stall.split)) return;
  warn(fmt::format("time is held back by {}: {}", name, why_stalled(stall)));
}

std::string Timekeeper::why_stalled(const StallDetector::Stall& stall) const {
  const SplitId split = stall.split;
  if (splits_[split].interrupted) return "it has ended early";
  if (std::string why = feed_.why_behind(split); !why.empty()) return why;
  if (stall.behind) return fmt::format("its events are {} behind the others", roughly(*stall.behind));
  if (!splits_[split].caught_up) return "it has more to read, but nothing arrives";
  return fmt::format("it is quiet, but is idle only after --idle {}", format_duration(options_.timing.idle));
}

}  // namespace ep::source

#include "core/engine/keyed_runner.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/base/text.hpp"
#include "core/engine/thread_pool.hpp"

namespace ep {

using Announcement = Advance::Announcement;

KeyedRunner::KeyedRunner(Factory factory, std::uint64_t max_state)
    : factory_(std::move(factory)), memory_(max_state) {
  partitions_.push_back(std::make_unique<KeyedPartition>(factory_(), memory_));
}

void KeyedRunner::on_start(const StreamInfo& info, Output& out) {
  info_ = info;
  progress_ = KeyedProgress{info};
  saved_sequences_ = progress_.sequences;
  logic().on_start(info);
  needs_ = logic().needs();
  while (needs_.has_keys && partitions_.size() < std::min(info.threads->size(), kKeyGroups)) {
    partitions_.emplace_back(std::make_unique<KeyedPartition>(factory_(), memory_))->logic().on_start(info);
  }
  if (partitions_.size() == 1) partitions_.front()->write_directly_to(out);
  routes_.resize(partitions_.size());
  logic().warn_at_start(info, out);
}

std::size_t KeyedRunner::keys() const {
  std::size_t total = 0;
  for (const auto& partition : partitions_) total += partition->keys();
  return total;
}

std::size_t KeyedRunner::waiting() const {
  std::size_t total = 0;
  for (const auto& partition : partitions_) total += partition->waiting();
  return total;
}

std::size_t KeyedRunner::held_results() const {
  std::size_t total = 0;
  for (const auto& partition : partitions_) total += partition->results().groups();
  return total;
}

void KeyedRunner::on_watermark(Mark mark, ProcessingTime now, Output& /*out*/) { on_mark(mark, false, now); }

void KeyedRunner::on_idle(Mark mark, ProcessingTime now, Output& /*out*/) {
  if (needs_.idle != Needs::Idle::kIgnored) on_mark(mark, needs_.idle == Needs::Idle::kPassedOn, now);
}

void KeyedRunner::on_mark(Mark mark, bool is_idle, ProcessingTime now) {
  now_ = now;
  raise_to(newest_mark_, mark.time);
  if (deferred_events_.empty()) return take_mark(mark, is_idle);
  deferred_marks_.push_back({deferred_events_.size(), mark, is_idle});
}

void KeyedRunner::take_mark(Mark mark, bool is_idle) {
  progress_.gate.on_record(mark.input, now_);
  if (is_idle) {
    progress_.gate.on_idle(mark);
  } else {
    progress_.gate.on_watermark(mark);
  }
  advance(Announcement::kWatermarkAndIdle);
}

void KeyedRunner::on_input_end(std::size_t input, Ending ending, Output& out) {
  flush(out);
  if (ending != Ending::kComplete) return;
  if (progress_.gate.is_misread(input)) out.warn(progress_.gate.describe_misread(input));
  progress_.gate.on_complete(input);
  advance(Announcement::kWatermark);
  flush(out);
}

// All that may be done by now comes before this.
Position KeyedRunner::due_position() const {
  if (is_by_event_time()) return {progress_.gate.progress()};
  return {progress_.clock, Position::Phase::kArrivals, progress_.sequences.back()};
}

// Advances are gathered, so that partitions meet only once for a whole block of input.
void KeyedRunner::advance(Announcement announcement) {
  const InputGate& gate = progress_.gate;
  if (progress_.order) raise_to(progress_.clock, is_by_wall_clock() ? wall_time() : gate.progress());
  advances_.push_back({due_position(), Finality::kFinal, announcement, gate.watermark(), gate.progress()});
}

[[gnu::noinline]] void KeyedRunner::flush(Output& out) {
  if (!deferred_events_.empty()) route_deferred(out);
  catch_up(out);
  for (Routes& routes : routes_) routes.clear();
}

[[gnu::noinline]] void KeyedRunner::catch_up(Output& out) {
  hand_over();
  if (!is_by_event_time()) advances_.push_back({due_position()});
  run_advances(out);
  if (memory_.is_exceeded()) fail_for_size();
}

// In rounds of a bounded number of steps, so that the results of a large advance are not all held at once.
// The first rounds are short, in case the steps are slow.
void KeyedRunner::run_advances(Output& out) {
  constexpr std::uint64_t kBytesPerStep = 4096;
  const std::size_t most_steps =
      std::clamp<std::uint64_t>(memory_.limit() / kBytesPerStep / partitions_.size(), 16, 8192);
  std::size_t usual_steps = std::min<std::size_t>(most_steps, 1024);
  for (std::size_t announced = 0; announced < advances_.size() && !is_paused_;) {
    // A lone partition writes directly, so it must not get ahead of the watermarks.
    const auto advances =
        std::span{advances_}.first(partitions_.size() == 1 ? announced + 1 : advances_.size());
    const Position slowest =
        std::ranges::min(partitions_ | std::views::transform(&KeyedPartition::reached), std::less{});
    // Each round goes through the results that are held, so it takes at least as many steps.
    const std::size_t steps = std::max(usual_steps, held_results());
    info_.threads->for_each(partitions_.size(), [&](std::size_t i) {
      KeyedPartition& partition = *partitions_[i];
      if (partition.results().groups() > usual_steps && slowest.time < partition.reached().time) return;
      partition.run(advances, steps, info_.should_pause);
    });
    usual_steps = std::min(most_steps, 2 * usual_steps);
    if (memory_.is_exceeded()) fail_for_size();
    deliver_results(advances, announced, out);
    is_paused_ = announced < advances_.size() && info_.should_pause && info_.should_pause();
  }
  advances_.clear();
  for (const auto& partition : partitions_) partition->finished_advances().clear();
}

// Looking at every key is worthwhile only after the results of a good part of them.
Frontier KeyedRunner::find_frontier() const {
  constexpr std::size_t kLeastResults = 4096;
  constexpr std::size_t kPlacesPerResult = 8;
  Frontier frontier{kAfterEverything};
  std::size_t places = 0;
  for (const auto& partition : partitions_) {
    frontier.position = std::min(frontier.position, partition->reached());
    places += partition->places();
  }
  const bool is_closing = needs_.ranks_by_key && frontier.position.phase == Position::Phase::kTimers;
  if (!is_closing || held_results() < std::max(kLeastResults, places / kPlacesPerResult)) return frontier;
  frontier.rank = {kEndOfTime, UINT64_MAX};
  for (const auto& partition : partitions_)
    frontier.rank = std::min(frontier.rank, partition->least_rank_due(frontier.position.time));
  return frontier;
}

// Writes the results that no partition can still get ahead of, and the watermarks between them.
void KeyedRunner::deliver_results(std::span<const Advance> advances, std::size_t& announced, Output& out) {
  const Frontier frontier = find_frontier();
  std::size_t finished = advances.size();
  for (const auto& partition : partitions_)
    finished = std::min(finished, partition->finished_advances().size());
  merged_.clear();
  for (const auto& partition : partitions_) partition->results().list_before(frontier, merged_);
  Results::sort(merged_);

  for (const Results::Group* group : merged_) {
    for (; announced < finished && !(group->position < advances[announced].until); ++announced) {
      announce(advances[announced], announced, out);
    }
    group->deliver(out);
  }
  for (; announced < finished; ++announced) announce(advances[announced], announced, out);
  for (const auto& partition : partitions_) partition->results().drop_before(frontier);
}

void KeyedRunner::announce(const Advance& advance, std::size_t index, Output& out) {
  if (advance.announcement == Announcement::kNone) return;
  EventTime watermark = advance.watermark;
  EventTime progress = advance.progress;
  for (const auto& partition : partitions_) {
    watermark = std::min(watermark, partition->finished_advances()[index].watermark);
    progress = std::min(progress, partition->finished_advances()[index].progress);
  }
  if (watermark > progress_.written) out.watermark(progress_.written = watermark);
  // Idle time stops at what is held here, as the watermark does.
  if (advance.announcement == Announcement::kWatermarkAndIdle &&
      progress > std::max(advance.watermark, idle_written_))
    out.idle(idle_written_ = progress);
}

std::optional<ProcessingTime> KeyedRunner::deadline() const {
  std::optional<ProcessingTime> due = earlier(progress_.gate.stall_check_due(), live_check_due_);
  for (const auto& partition : partitions_) {
    if (!is_by_wall_clock() || is_paused_ || partition->timers_from() == kEndOfTime) continue;
    due = earlier(due, ProcessingTime{partition->timers_from().time_since_epoch() + Duration{1}});
  }
  return due;
}

void KeyedRunner::on_timer(ProcessingTime now, Output& out) {
  now_ = now;
  flush(out);
  if (is_by_wall_clock()) advance(Announcement::kWatermark);
  run_advances(out);

  if (const auto due = progress_.gate.stall_check_due(); due && *due <= now) {
    const bool has_timers =
        std::ranges::any_of(partitions_, [](const auto& one) { return one->timers_from() < kEndOfTime; });
    std::string held_up;
    if (is_by_event_time() && has_timers && keys() > 0) held_up = count_of(keys(), logic().key_noun());
    if (is_by_event_time() && waiting() > 0) held_up = count_of(waiting(), "event");
    progress_.gate.check_for_stall(held_up, now, out);
  }
  if (live_check_due_ && *live_check_due_ <= now) {
    absorb_replicas();
    logic().on_live_check(now - *first_event_at_, out);
    // Ever more seldom, so that a quiet stream uses no processor time.
    live_check_due_ = now + std::max(kBetweenLiveChecks, (now - *first_event_at_) / 8);
  }
}

void KeyedRunner::on_end(Ending ending, Output& out) {
  flush(out);
  const auto add_advance = [&](Position until, Finality finality) {
    advances_.push_back({until, finality});
    if (progress_.newest > kBeginningOfTime) advances_.back().newest_event_time = progress_.newest;
  };
  const EventTime end_of_data = progress_.gate.end_of_data(progress_.newest);
  const EventTime reached =
      is_by_event_time() ? std::max(end_of_data, progress_.gate.progress()) : progress_.clock;
  if (ending == Ending::kComplete) add_advance({reached, Position::Phase::kTimers}, Finality::kFinal);
  if (ending != Ending::kCut) {
    add_advance(kAfterEverything,
                ending == Ending::kComplete ? Finality::kUndecided : Finality::kInterrupted);
  }
  run_advances(out);
  if (is_paused_) return;

  const EventTime last =
      ending == Ending::kComplete && info_.framed ? end_of_data : progress_.gate.watermark();
  if (ending != Ending::kCut && last > progress_.written) out.watermark(progress_.written = last);
  absorb_replicas();
  logic().on_end(ending, keys(), out);
  if (ending != Ending::kCut) logic().give_hints(out);
}

bool KeyedRunner::has_provisional_results() const {
  return std::ranges::any_of(partitions_,
                             [&](const auto& one) { return one->newest_result() > progress_.written; });
}

void KeyedRunner::absorb_replicas() const {
  for (const auto& partition : std::span{partitions_}.subspan(1)) logic().absorb(partition->logic());
}

void KeyedRunner::say_totals(Output& out) const {
  absorb_replicas();
  logic().say_totals(out);
}

void KeyedRunner::report(Stats& stats) const {
  absorb_replicas();
  logic().report(stats, keys(), waiting());
}

}  // namespace ep

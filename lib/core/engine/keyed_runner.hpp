// Runs a keyed operator, a block of input at a time: judges lateness, gives each event its place in the order
// of work, hands it to the partition that has its key, and merges the partitions' results. The output is the
// same for any number of them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/engine/keyed_partition.hpp"
#include "core/engine/routes.hpp"

namespace ep {

class KeyedRunner final : public Operator {
 public:
  using Factory = std::function<std::unique_ptr<KeyedLogic>()>;

  // Builds the first replica at once, so that a mistake in its options shows before any input is read.
  KeyedRunner(Factory factory, std::uint64_t max_state);

  KeyedLogic& logic() const { return partitions_.front()->logic(); }
  std::size_t keys() const;
  std::size_t waiting() const;

  // For a host that orders the arrivals itself, as a task on Flink does. It then makes no other call.
  KeyedPartition& first_partition() { return *partitions_.front(); }
  MemoryAccount& memory() { return memory_; }
  [[noreturn]] void fail_for_size();

  const json::Projection& projection() const override { return logic().projection(); }
  json::Usage carries(const json::Usage& of_results) const override { return logic().carries(of_results); }
  bool splits_by_key() const override { return logic().needs().has_keys; }
  void on_start(const StreamInfo& info, Output& out) override;
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  void on_watermark(Mark mark, ProcessingTime now, Output& out) override;
  void on_idle(Mark mark, ProcessingTime now, Output& out) override;
  void flush(Output& out) override;
  std::optional<ProcessingTime> deadline() const override;
  void on_timer(ProcessingTime now, Output& out) override;
  void on_input_end(std::size_t input, Ending ending, Output& out) override;
  void on_provisional_input() override { progress_.gate.note_provisional(); }
  void on_end(Ending ending, Output& out) override;
  bool has_provisional_results() const override;
  bool is_paused() const override { return is_paused_; }
  void say_totals(Output& out) const override;
  void report(Stats& stats) const override;
  std::optional<std::uint64_t> state_bytes() const override { return memory_.bytes(); }

  // These are in keyed_runner_state.cpp.
  bool has_state() const override { return true; }
  void save_changes(ChangeLog& log) override;
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;
  void restore_changes(ChangeLog& log) override;

 private:
  static constexpr Duration kBetweenLiveChecks = std::chrono::seconds{1};

  struct DeferredEvent {
    const Event* event;
    bool may_combine;
  };
  // A watermark or an idle record that waits behind deferred events.
  struct DeferredMark {
    std::size_t events_before;
    Mark mark;
    bool is_idle;
  };

  bool is_by_event_time() const { return progress_.order.value_or(needs_.order) == Needs::Order::kEventTime; }
  bool is_by_wall_clock() const { return progress_.order.value_or(needs_.order) == Needs::Order::kWallClock; }
  EventTime wall_time() const { return EventTime{now_.time_since_epoch()}; }
  std::size_t index_of_partition(std::size_t group) const { return group * partitions_.size() / kKeyGroups; }
  KeyedPartition& partition_of(std::size_t group) const { return *partitions_[index_of_partition(group)]; }

  // These, and on_event(), are in keyed_runner_admission.cpp.
  bool may_combine(const Event& event) const {
    return needs_.combines && event.time &&
           *event.time >= std::max(newest_mark_, progress_.gate.progress_of(event.input));
  }
  bool handle_early(const Event& event);
  const Routes::Route& route(const Event& event, bool may_combine, std::size_t replica);
  void route_deferred(Output& out);
  void admit(const Event& event, Routes& routes, const Routes::Route& route, Output& out);
  void admit_behind(const Event& event, Routes& routes, const Routes::Route& route, EventTime time);
  void drop_passive_sends();
  void hand_over();
  bool is_stray(EventTime time) const;
  EventTime arrival_time(const Event& event);
  void settle_order(const Event& first);
  bool passes_lateness(const Event& event, const Routes::Route& route, Output& out);

  void on_mark(Mark mark, bool is_idle, ProcessingTime now);
  void take_mark(Mark mark, bool is_idle);
  Position due_position() const;
  void advance(Advance::Announcement announcement);
  void catch_up(Output& out);
  void run_advances(Output& out);
  std::size_t held_results() const;
  Frontier find_frontier() const;
  void deliver_results(std::span<const Advance> advances, std::size_t& announced, Output& out);
  void announce(const Advance& advance, std::size_t index, Output& out);
  void absorb_replicas() const;

  void compact(ChangeLog& log, ChangeWriter& writer);

  Factory factory_;
  MemoryAccount memory_;
  std::vector<std::unique_ptr<KeyedPartition>> partitions_;
  Needs needs_;
  StreamInfo info_;
  KeyedProgress progress_;
  std::vector<std::uint64_t> saved_sequences_;  // Those of `progress_` at the last checkpoint.

  std::vector<Routes> routes_;  // One for each partition, whose replica fills it.
  std::vector<DeferredEvent> deferred_events_;
  std::vector<DeferredMark> deferred_marks_;
  EventTime newest_mark_ = kBeginningOfTime;  // Of any input, deferred or not.
  std::size_t admitted_bytes_ = 0;            // Of the routes that the partitions have yet to get.
  std::vector<Advance> advances_;
  std::vector<const Results::Group*> merged_;

  ProcessingTime now_{};
  std::optional<ProcessingTime> first_event_at_;
  std::optional<ProcessingTime> live_check_due_;
  EventTime idle_written_ = kBeginningOfTime;
  bool is_paused_ = false;
};

// `arguments` are copied, and given to the constructor of each replica.
template <typename Logic, typename... Arguments>
std::unique_ptr<KeyedRunner> make_keyed(std::uint64_t max_state, const Arguments&... arguments) {
  return std::make_unique<KeyedRunner>([=] { return std::make_unique<Logic>(arguments...); }, max_state);
}

}  // namespace ep

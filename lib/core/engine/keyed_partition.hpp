// One thread's share of a keyed stage: some key groups, the events that wait for them, and a replica of the
// operator. It takes the steps of its keys in order.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/engine/arrival_queue.hpp"
#include "core/engine/keyed_operator.hpp"
#include "core/engine/keyed_snapshot.hpp"
#include "core/engine/postponed_arrivals.hpp"
#include "core/engine/results.hpp"
#include "core/state/memory_account.hpp"

namespace ep {

// Time moves on: every step before `until` is to be taken.
struct Advance {
  enum class Announcement { kNone, kWatermark, kWatermarkAndIdle };

  Position until;
  Finality finality = Finality::kFinal;
  // What to tell the next stage afterwards, and the input's time for that.
  Announcement announcement = Announcement::kNone;
  EventTime watermark = kBeginningOfTime;
  EventTime progress = kBeginningOfTime;
  std::optional<EventTime> newest_event_time;
};

class KeyedPartition final : private Step {
 public:
  KeyedPartition(std::unique_ptr<KeyedLogic> logic, MemoryAccount& memory);

  KeyedLogic& logic() { return *logic_; }
  std::size_t keys() const { return store_.size(); }
  std::size_t waiting() const { return arrivals_.size(); }
  EventTime timers_from() const { return store_.timers_from().time; }

  // For the only partition of a stage. Its results then skip the buffer wherever their order allows.
  void write_directly_to(Output& out) { direct_ = &out; }

  void enqueue(const PackedRank& rank, const HashedKey& key, std::string_view payload) {
    arrivals_.push(rank, key, payload);
  }
  // Takes an event out of turn, if KeyedLogic::take_early() accepts it. Returns whether it did. Its step may
  // wait for handle_postponed(), which must come before any other call.
  bool handle_early(const Event& event, const Rank& rank);
  void handle_postponed();
  // For a host that orders the arrivals itself. Fires the timers before it first.
  void handle_now(const Rank& rank, const HashedKey& key, std::string_view payload);

  // Goes on with the first of `advances` that it has not finished. Returns early after `most_steps`, when
  // memory runs out, and when `should_pause` says so.
  void run(std::span<const Advance> advances, std::size_t most_steps,
           const std::function<bool()>& should_pause);

  // What the operator held after an advance.
  struct Held {
    EventTime watermark = kBeginningOfTime;
    EventTime progress = kBeginningOfTime;
  };
  // One for each advance that it has finished.
  std::vector<Held>& finished_advances() { return finished_; }
  // No result that is still to come is before this.
  Position reached() const { return reached_; }

  // Of the ranked results that the timers up to `time` have yet to give. It goes through all places().
  Rank least_rank_due(EventTime time) const;
  std::size_t places() const { return store_.places(); }

  EventTime newest_result() const { return newest_result_; }

  // Those not delivered yet, in order of their steps.
  Results& results() { return results_; }

  // Writes the keys that have changed, and the waiting events for which `is_new(sequence)` holds.
  void save_changes(ChangeWriter& out, const std::function<bool(std::uint64_t)>& is_new);
  void save_group(ChangeWriter& out, std::size_t group);
  // Every arrival of this partition before this rank has been handled.
  Rank handled_until() const { return handled_until_; }

  // Restoring replays the log with the first three, and then calls the last.
  void restore_key(const HashedKey& key, std::optional<Rank> timer, StateReader& state);
  void erase_key(const HashedKey& key);
  void clear_group(std::size_t group);
  void finish_restoring(EventTime progress, bool are_states_changed);

  // For a run that fails for its size: frees every state, since that shows its size without needing more
  // memory. Calls `visit` for each of those, and for each waiting event.
  void free_and_measure(
      const std::function<void(std::string_view key, std::size_t bytes, bool is_waiting)>& visit);

 private:
  bool run_until(Position until, std::size_t& steps_left, const std::function<bool()>& should_pause);
  KeyedStore::Id find_or_add(const HashedKey& key);
  std::size_t distance_for(int depth) const;
  void prefetch_state(const void* state, int depth) const;
  void handle_first_arrival();
  bool fire_timer_before(const PackedRank& limit);
  void handle(const Rank& rank, const HashedKey& key, std::string_view payload);
  void reach(const Rank& rank, Position::Phase phase);
  void begin_step(KeyedStore::Id id, const Rank& rank);
  void end_step();

  void save_key(ChangeWriter& out, KeyedStore::Id id) const;

  bool may_have_twin() const override { return !is_from_queue_ || arrivals_.may_have_twin(); }
  void set_timer(Rank rank) override { store_.set_timer(id_, rank); }
  void cancel_timer() override { store_.cancel_timer(id_); }
  void forget() override { forgets_ = true; }
  void emit(const Event& event, Port port) override;
  void emit_ranked(const Event& event, Rank rank) override;
  void reject(const Event& event, std::string_view cause) override;
  void warn(std::string_view message) override;
  void report_late() override;

  std::unique_ptr<KeyedLogic> logic_;
  KeyedStore store_;  // After the operator, to which a state may refer until it is destroyed.
  MemoryAccount& memory_;
  int prefetch_depth_;

  ArrivalQueue arrivals_;
  PostponedArrivals postponed_;
  Rank handled_until_;

  KeyedStore::Id id_ = KeyedStore::kNone;  // Of the step in hand.
  bool forgets_ = false;
  bool is_from_queue_ = false;
  std::optional<Event> late_event_;
  Position reached_;
  EventTime newest_result_ = kBeginningOfTime;

  Output* direct_ = nullptr;
  Results results_;
  std::vector<Held> finished_;
};

}  // namespace ep

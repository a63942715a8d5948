// An operator with state for each key. It holds only its own logic: the engine orders its events, keeps its
// keys, state and timers, saves them, accounts for their memory, and shares the keys among threads.
//
// Work has two steps. route() sees an event as it arrives, names its key and writes down what it needs of it.
// on_arrival() gets that payload later, in order, together with the key's state. The engine may build several
// replicas of an operator, and the two steps of one event may run in different ones.
#pragma once

#include <functional>
#include <memory>

#include "core/base/text.hpp"
#include "core/engine/operator.hpp"
#include "core/state/keyed_store.hpp"

namespace ep {

struct Needs {
  enum class Order {
    kEventTime,  // By event time, then input, then arrival. An event waits until the watermark has passed it.
    kEventClock,  // By arrival, at once. The clock shows the newest event time or watermark so far.
    kWallClock,   // By arrival, at once. The clock shows processing time.
  };
  // An event without a time that is not refused counts as arriving at the newest time so far.
  enum class Untimed {
    kRefused,
    kAfterTimed,  // Refused only if it is the first.
    kAccepted,    // If it is the first, the order becomes kWallClock.
  };
  enum class Idle {
    kAsWatermark,  // --mode real-time
    kIgnored,      // --mode event-time
    kPassedOn,     // It moves time on here, and is passed on as an idle record while nothing is held.
  };

  Order order = Order::kEventTime;
  Untimed untimed = Untimed::kRefused;
  Idle idle = Idle::kAsWatermark;
  // Whether an event behind the watermark arrives all the same, at the time of that watermark. If not, it is
  // reported as late.
  bool takes_late = false;
  // False if all events go to one key, which then has one replica.
  bool has_keys = true;
  // Whether events are offered to KeyedLogic::take_early() and combine().
  bool combines = false;
  // Whether that is right even if the events of other batches belong between those of one batch.
  bool combines_in_any_order = false;
  // Whether timers give only ranked results, at a rank that the state tells. When very many fire at one time,
  // the first results can then leave before the last are made.
  bool ranks_by_key = false;
  // The greatest depth at which KeyedOperator::prefetch_state() does anything.
  int prefetch_depth = 0;
};

// What route() says about one event. If route() throws, all of it is void.
class Router {
 public:
  virtual ~Router() = default;
  // Sends the event to `key`, and returns the writer of its payload, which dies at the next call. An event
  // may go to several keys, or to none. One that goes to none is never late.
  virtual StateWriter& send(std::string_view key) = 0;
  // Says that the last send does nothing unless other events have prepared for it: see
  // KeyedLogic::passive_matters_until().
  virtual void mark_passive() = 0;
  // Reports the event as late if the watermark has passed `time`, whatever else becomes of it.
  virtual void report_late_after(EventTime time) = 0;
  // Reports the event as rejected, but lets it go to its keys all the same.
  virtual void reject(std::string_view cause) = 0;
};

// How far a step can be trusted.
enum class Finality {
  kFinal,        // No earlier event is to come.
  kUndecided,    // The input is complete, but its time never came to this timer.
  kInterrupted,  // The input was stopped before a watermark had passed this step, so events may be missing.
};

// One arrival or one timer of one key. The arrivals of a time come before its timers, and a timer fires once
// time is strictly past it. So for something that is due when time reaches T, set the timer to T - 1ns.
// When the input ends, unless it was cut, every arrival is handled and every timer fires.
class Step {
 public:
  virtual ~Step() = default;

  // Dies with the step.
  std::string_view key() const { return key_; }
  // Of the arrival, or as the timer was set.
  EventTime time() const { return rank_.time; }
  std::uint64_t sequence() const { return rank_.sequence; }
  Rank rank() const { return rank_; }
  Finality finality() const { return finality_; }
  // The last watermark or idle time before this step. A result that is older would be late for the next
  // stage.
  EventTime watermark() const { return watermark_; }
  // For a step at the end of the input: the newest time of any event, whatever its key.
  std::optional<EventTime> newest_event_time() const { return newest_event_time_; }
  // Whether the input has ended, and its last event is earlier than this step.
  bool is_after_input() const { return finality_ != Finality::kFinal && newest_event_time_ < time(); }

  // For an arrival in Order::kEventTime: false only if no other of this time will follow at this key.
  virtual bool may_have_twin() const = 0;

  // A key has one timer, which this replaces. It is gone once it fires. The timers of one time fire in order
  // of sequence, which should come from an arrival of this key. kEndOfTime waits for the end of the input.
  virtual void set_timer(Rank rank) = 0;
  void set_timer(EventTime time) { set_timer({time, sequence()}); }
  virtual void cancel_timer() = 0;
  // Frees the key, with its state and its timer, after this step.
  virtual void forget() = 0;

  // Results leave in the order of their steps.
  virtual void emit(const Event& event, Port port) = 0;
  void emit(const Event& event) { emit(event, Port::kMain); }
  // These leave after all steps of this time, in order of `rank`, and equals in the order given.
  virtual void emit_ranked(const Event& event, Rank rank) = 0;
  virtual void reject(const Event& event, std::string_view cause) = 0;
  virtual void warn(std::string_view message) = 0;
  // If the event of this arrival was behind the watermark, reports it as late after all.
  virtual void report_late() = 0;

 protected:
  std::string_view key_;
  Rank rank_;
  Finality finality_ = Finality::kFinal;
  EventTime watermark_ = kBeginningOfTime;
  std::optional<EventTime> newest_event_time_;
};

// The part of a keyed operator that does not depend on the type of its state.
class KeyedLogic {
 public:
  virtual ~KeyedLogic() = default;

  // What it answers after on_start() counts.
  virtual Needs needs() const = 0;
  virtual const json::Projection& projection() const = 0;
  // See Operator::carries().
  virtual json::Usage carries(const json::Usage& /*of_results*/) const { return json::Usage::whole(); }
  virtual void on_start(const StreamInfo& /*info*/) {}

  // Must depend on the event alone. Throwing RecordError rejects it.
  virtual void route(const Event& event, Router& router) = 0;

  // As far as the events routed by this replica go. A passive send of a later time may be dropped once no
  // earlier event can come.
  virtual EventTime passive_matters_until() const { return kEndOfTime; }

  // With one replica, an event that is not late is first offered here, and may skip the queue. Returns its
  // key if it does the same now, when time has come to `reached`, as it would in its turn. on_early_arrival()
  // or pack_early() then follows at once. Must not throw.
  virtual std::optional<std::string_view> take_early(const Event& /*event*/, EventTime /*reached*/) {
    return std::nullopt;
  }

  // Whether later events of other keys may come before the one that was taken early.
  virtual bool may_postpone() const { return false; }
  // If so, this writes it as route() would.
  virtual void pack_early(StateWriter& /*payload*/) {}

  // In place of route(), an event that has a time and is not late may be folded into a partial result of this
  // replica. Returns whether it was, and must not throw. Within a batch of one input,
  // handles differ as the sequences of their events do.
  virtual bool combine(const Event& /*event*/, std::size_t /*handle*/) { return false; }
  // A partial result. It arrives as if it were the event of its handle.
  struct Combined {
    std::string_view key;
    std::string_view payload;
    std::size_t handle = 0;
    std::size_t events = 0;
    EventTime late_after;  // For each of them: see Router::report_late_after().
  };
  // Sends the partial results after each batch of events, and forgets them. The output must not depend on
  // where batches end.
  using CombinedSender = std::function<void(const Combined&)>;
  virtual void send_combined(const CombinedSender& /*send*/) {}

  // For a host that sends events far, after route() has sent one that has a time: whether those that were
  // asked about before leave it no part in any result. The host must deliver the others, in order.
  virtual bool is_superfluous(const Event& /*event*/) { return false; }

  // Asked before an arrival at a key that has no state. If it would change nothing there, it is dropped.
  virtual bool opens_key(StateReader /*payload*/) const { return true; }

  // The watermark to pass on when time has come to `watermark`: less, if a result still to come may be older.
  // kEndOfTime asks whether anything is held at all. The least answer of all replicas counts.
  virtual EventTime output_watermark(EventTime watermark) const { return watermark; }

  // The rest is called only in the first replica, which first absorbs the others: it takes their counters and
  // whatever else they have noted. `replica` is of the same class, and goes on working afterwards.
  virtual void absorb(KeyedLogic& /*replica*/) {}

  virtual void warn_at_start(const StreamInfo& /*info*/, Output& /*out*/) {}
  // An event was late, and has been reported as such. It has no `fields`.
  virtual void on_late(const Event& /*event*/, Duration /*behind*/, Output& /*out*/) {}
  // Called about once a second while a live stream runs, for warnings that cannot wait for its end.
  virtual void on_live_check(Duration /*since_first_event*/, Output& /*out*/) {}
  // After the last step, or a cut. `keys` still have state. Only for warnings.
  virtual void on_end(Ending /*ending*/, std::size_t /*keys*/, Output& /*out*/) {}
  // After that, if it has seen the whole input: says what may be wrong with its arguments.
  virtual void give_hints(Output& /*out*/) {}
  // For stderr, once the input has ended in any way.
  virtual void say_totals(Output& /*out*/) const {}
  virtual void report(Stats& /*stats*/, std::size_t /*keys*/, std::size_t /*waiting_events*/) const {}

  // For the message when --max-state is reached: what a key is called, and what would hold less.
  virtual std::string_view key_noun() const { return "key"; }
  virtual std::string show_key(std::string_view key) const { return excerpt(key); }
  virtual std::string advice_on_size() const = 0;

  // What belongs to no key, such as counters.
  virtual void save(StateWriter& /*out*/) const {}
  virtual void restore(StateReader& /*in*/) {}
  // Asked after restoring: whether states now differ from what was saved, so that all must be saved again.
  virtual bool changes_restored_states() const { return false; }

 private:
  friend class KeyedPartition;

  // KeyedOperator gives these their types.
  virtual StateLayout state_layout() const = 0;
  virtual void handle_arrival(StateReader& payload, void* state, Step& step) = 0;
  virtual void handle_early_arrival(void* state, Step& step) = 0;
  virtual void handle_timer(void* state, Step& step) = 0;
  virtual Rank rank_of_any_state(const void* state) const = 0;
  virtual void prefetch_any_state(const void* state, int depth) const = 0;
  virtual void save_any_state(const void* state, StateWriter& out) const = 0;
  virtual void restore_any_state(void* state, StateReader& in) = 0;
  virtual void tidy_states(const KeyedStore& store) = 0;
};

// A key's State is default-constructed before its first arrival, stays at its address, and lives until
// Step::forget(). Its memory is counted as it is allocated.
template <typename StateType>
class KeyedOperator : public KeyedLogic {
 public:
  using State = StateType;

  // Must not throw RecordError: see Step::reject().
  virtual void on_arrival(StateReader& payload, State& state, Step& step) = 0;
  virtual void on_early_arrival(State& /*state*/, Step& /*step*/) {}
  virtual void on_timer(State& state, Step& step) = 0;
  // If Needs::ranks_by_key: the rank that its timer gives to Step::emit_ranked().
  virtual Rank rank_of(const State& /*state*/) const { return {}; }
  // Called some steps before one that will probably be of this state: at depth 1 for the memory that it
  // points to, a little later at depth 2 for what that points to, and so on.
  virtual void prefetch_state(const State& /*state*/, int /*depth*/) const {}

  // A state may be restored in another replica than the one that saved it.
  virtual void save_state(const State& state, StateWriter& out) const = 0;
  virtual void restore_state(State& state, StateReader& in) = 0;

  // Called between batches of steps. `for_each_state` visits every state of this replica, which may be given
  // another representation but not another meaning.
  using StateVisitor = std::function<void(State&)>;
  virtual void tidy(const std::function<void(const StateVisitor&)>& /*for_each_state*/) {}

 private:
  static State& typed(void* state) { return *static_cast<State*>(state); }

  StateLayout state_layout() const final { return StateLayout::of<State>(); }
  void handle_arrival(StateReader& payload, void* state, Step& step) final {
    on_arrival(payload, typed(state), step);
  }
  void handle_early_arrival(void* state, Step& step) final { on_early_arrival(typed(state), step); }
  void handle_timer(void* state, Step& step) final { on_timer(typed(state), step); }
  Rank rank_of_any_state(const void* state) const final { return rank_of(*static_cast<const State*>(state)); }
  void prefetch_any_state(const void* state, int depth) const final {
    prefetch_state(*static_cast<const State*>(state), depth);
  }
  void save_any_state(const void* state, StateWriter& out) const final {
    save_state(*static_cast<const State*>(state), out);
  }
  void restore_any_state(void* state, StateReader& in) final { restore_state(typed(state), in); }
  void tidy_states(const KeyedStore& store) final {
    tidy([&](const StateVisitor& visit) {
      store.for_each([&](KeyedStore::Id id) { visit(typed(store.state(id))); });
    });
  }
};

}  // namespace ep

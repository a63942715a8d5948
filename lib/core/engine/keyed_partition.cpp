#include "core/engine/keyed_partition.hpp"

#include <algorithm>

namespace ep {
namespace {

using Phase = Position::Phase;

constexpr std::size_t kKeysInCache = 2048;
constexpr std::size_t kStepsPerDepth = 2;

}  // namespace

KeyedPartition::KeyedPartition(std::unique_ptr<KeyedLogic> logic, MemoryAccount& memory)
    : logic_(std::move(logic)),
      store_(logic_->state_layout()),
      memory_(memory),
      prefetch_depth_(logic_->needs().prefetch_depth) {}

void KeyedPartition::handle_now(const Rank& rank, const HashedKey& key, std::string_view payload) {
  while (fire_timer_before(PackedRank{rank}.first_of_time())) {
  }
  handle(rank, key, payload);
}

bool KeyedPartition::handle_early(const Event& event, const Rank& rank) {
  const std::optional<std::string_view> bytes = logic_->take_early(event, reached_.time);
  if (!bytes) return false;
  const HashedKey key{*bytes};
  if (store_.size() > kKeysInCache && !postponed_.is_cached(key) && logic_->may_postpone()) {
    store_.prefetch_index(key.hash);
    logic_->pack_early(postponed_.add(rank, key));
    if (postponed_.is_full()) handle_postponed();
    return true;
  }
  const MemoryAccount::Scope charged{&memory_};
  begin_step(find_or_add(key), rank);
  logic_->handle_early_arrival(store_.state(id_), *this);
  end_step();
  return true;
}

[[gnu::noinline]] void KeyedPartition::handle_postponed() {
  postponed_.for_each_hash([&](std::uint32_t hash) { store_.prefetch_entry(hash); });
  for (int depth = 1; depth <= prefetch_depth_; ++depth)
    postponed_.for_each_hash([&](std::uint32_t hash) { prefetch_state(store_.guess_state(hash), depth); });
  const MemoryAccount::Scope charged{&memory_};
  postponed_.drain([&](const PostponedArrivals::Arrival& arrival) {
    StateReader payload{arrival.payload};
    begin_step(find_or_add(arrival.key), arrival.rank);
    logic_->handle_arrival(payload, store_.state(id_), *this);
    end_step();
  });
}

inline KeyedStore::Id KeyedPartition::find_or_add(const HashedKey& key) {
  const KeyedStore::Id id = store_.find(key);
  return id == KeyedStore::kNone ? store_.add(key) : id;
}

void KeyedPartition::run(std::span<const Advance> advances, std::size_t most_steps,
                         const std::function<bool()>& should_pause) {
  const MemoryAccount::Scope charged{&memory_};
  arrivals_.sort();
  while (finished_.size() < advances.size()) {
    const Advance& advance = advances[finished_.size()];
    finality_ = advance.finality;
    newest_event_time_ = advance.newest_event_time;
    if (!run_until(advance.until, most_steps, should_pause)) break;
    reached_ = std::max(reached_, advance.until);
    raise_to(watermark_, advance.progress);
    Held& held = finished_.emplace_back();
    if (advance.announcement == Advance::Announcement::kNone) continue;
    if (advance.watermark > kBeginningOfTime) held.watermark = logic_->output_watermark(advance.watermark);
    if (advance.progress > advance.watermark) held.progress = logic_->output_watermark(advance.progress);
  }
  logic_->tidy_states(store_);
}

// Returns whether it got there.
bool KeyedPartition::run_until(Position until, std::size_t& steps_left,
                               const std::function<bool()>& should_pause) {
  const PackedRank arrival_limit{until.limit_for(Phase::kArrivals)};
  const PackedRank timer_limit{until.limit_for(Phase::kTimers)};
  for (; steps_left > 0 && !(should_pause && should_pause()); --steps_left) {
    const PackedRank* const next = arrivals_.first_rank();
    if (next == nullptr || *next >= arrival_limit) {
      if (!fire_timer_before(timer_limit)) return true;
    } else if (!fire_timer_before(next->first_of_time())) {
      handle_first_arrival();
    }
    if (memory_.is_exceeded()) break;
  }
  return false;
}

// How many steps ahead that depth of a state is prefetched. Depth 0 is the state itself.
inline std::size_t KeyedPartition::distance_for(int depth) const {
  return kStepsPerDepth * (prefetch_depth_ - depth + (depth == 0 ? 3 : 1));
}

inline void KeyedPartition::prefetch_state(const void* state, int depth) const {
  if (state != nullptr) logic_->prefetch_any_state(state, depth);
}

// With many keys, most of a step's time would go to cache misses, so those of later steps are begun now.
inline void KeyedPartition::handle_first_arrival() {
  arrivals_.prefetch_coming();
  if (store_.size() > kKeysInCache) {
    store_.prefetch_index(arrivals_.hash_ahead(distance_for(0) + 2 * kStepsPerDepth));
    store_.prefetch_entry(arrivals_.hash_ahead(distance_for(0)));
    for (int depth = 1; depth <= prefetch_depth_; ++depth)
      prefetch_state(store_.guess_state(arrivals_.hash_ahead(distance_for(depth))), depth);
  }
  const ArrivalQueue::Arrival arrival = arrivals_.first();
  is_from_queue_ = true;
  handle(arrival.rank, arrival.key, arrival.payload);
  is_from_queue_ = false;
  arrivals_.pop();
}

inline bool KeyedPartition::fire_timer_before(const PackedRank& limit) {
  if (!store_.may_have_timer_before(limit)) return false;
  const std::optional<KeyedStore::Timer> timer = store_.take_timer(limit);
  if (!timer) return false;
  for (int depth = 1; depth <= prefetch_depth_ && store_.size() > kKeysInCache; ++depth)
    prefetch_state(store_.state_of_timer_ahead(distance_for(depth)), depth);
  reach(timer->rank, Phase::kTimers);
  begin_step(timer->id, timer->rank);
  logic_->handle_timer(store_.state(id_), *this);
  end_step();
  return true;
}

[[gnu::always_inline]] inline void KeyedPartition::handle(const Rank& rank, const HashedKey& key,
                                                          std::string_view payload) {
  handled_until_ = {rank.time, rank.sequence + 1};
  StateReader reader{payload};
  if (reader.flag()) late_event_ = read_event(reader);
  KeyedStore::Id id = store_.find(key);
  if (id == KeyedStore::kNone && logic_->opens_key(reader)) id = store_.add(key);
  reach(rank, Phase::kArrivals);
  if (id != KeyedStore::kNone) {
    begin_step(id, rank);
    logic_->handle_arrival(reader, store_.state(id_), *this);
    end_step();
  }
  late_event_.reset();
}

// A timer that was set in the past fires at once, so its results follow those of the step that set it.
inline void KeyedPartition::reach(const Rank& rank, Phase phase) {
  if (const Position position{rank.time, phase, rank.sequence}; reached_ < position) reached_ = position;
}

inline void KeyedPartition::begin_step(KeyedStore::Id id, const Rank& rank) {
  id_ = id;
  key_ = store_.key(id);
  rank_ = rank;
  forgets_ = false;
}

inline void KeyedPartition::end_step() {
  if (forgets_) {
    store_.erase(id_);
  } else {
    store_.mark_changed(id_);
  }
}

Rank KeyedPartition::least_rank_due(EventTime time) const {
  Rank least{kEndOfTime, UINT64_MAX};
  store_.for_each([&](KeyedStore::Id id) {
    if (const std::optional<Rank> timer = store_.timer(id); timer && timer->time <= time)
      least = std::min(least, logic_->rank_of_any_state(store_.state(id)));
  });
  return least;
}

void KeyedPartition::emit(const Event& event, Port port) {
  if (event.time) raise_to(newest_result_, *event.time);
  if (direct_ != nullptr && results_.groups() == 0) {
    const MemoryAccount::Scope uncharged{nullptr};
    direct_->event(event, port);
  } else {
    results_.add(reached_, {}, {.port = port, .event = event});
  }
}

void KeyedPartition::emit_ranked(const Event& event, Rank rank) {
  if (event.time) raise_to(newest_result_, *event.time);
  results_.add({reached_.time, Phase::kRankedResults}, rank, {.event = event});
}

void KeyedPartition::reject(const Event& event, std::string_view cause) {
  results_.add(reached_, {}, {.kind = Result::Kind::kRejection, .event = event, .message = cause});
}

void KeyedPartition::warn(std::string_view message) {
  results_.add(reached_, {}, {.kind = Result::Kind::kWarning, .message = message});
}

void KeyedPartition::report_late() {
  if (late_event_) results_.add(reached_, {}, {.kind = Result::Kind::kLate, .event = *late_event_});
}

void KeyedPartition::save_key(ChangeWriter& out, KeyedStore::Id id) const {
  out.put_key(store_.key(id), store_.timer(id),
              [&](StateWriter& state) { logic_->save_any_state(store_.state(id), state); });
}

void KeyedPartition::save_changes(ChangeWriter& out, const std::function<bool(std::uint64_t)>& is_new) {
  const MemoryAccount::Scope charged{&memory_};
  store_.take_changes([&](std::string_view key) { out.erase_key(key); },
                      [&](KeyedStore::Id id) { save_key(out, id); });
  arrivals_.for_each([&](const ArrivalQueue::Arrival& arrival) {
    if (is_new(arrival.rank.sequence)) out.put_arrival(arrival.key.bytes, arrival.rank, arrival.payload);
  });
}

void KeyedPartition::save_group(ChangeWriter& out, std::size_t group) {
  out.clear_group(group);
  store_.for_each_in_group(group, [&](KeyedStore::Id id) { save_key(out, id); });
  arrivals_.for_each([&](const ArrivalQueue::Arrival& arrival) {
    if (arrival.key.group() == group) out.put_arrival(arrival.key.bytes, arrival.rank, arrival.payload);
  });
}

void KeyedPartition::restore_key(const HashedKey& key, std::optional<Rank> timer, StateReader& state) {
  erase_key(key);
  const KeyedStore::Id id = store_.add(key);
  logic_->restore_any_state(store_.state(id), state);
  if (timer) store_.set_timer(id, *timer);
}

void KeyedPartition::erase_key(const HashedKey& key) {
  if (const KeyedStore::Id id = store_.find(key); id != KeyedStore::kNone) store_.erase(id);
}

void KeyedPartition::clear_group(std::size_t group) {
  std::vector<KeyedStore::Id> ids;
  store_.for_each_in_group(group, [&](KeyedStore::Id id) { ids.push_back(id); });
  for (const KeyedStore::Id id : ids) store_.erase(id);
  arrivals_.erase_if([&](const ArrivalQueue::Arrival& arrival) { return arrival.key.group() == group; });
}

void KeyedPartition::finish_restoring(EventTime progress, bool are_states_changed) {
  const MemoryAccount::Scope charged{&memory_};
  watermark_ = progress;
  store_.for_each([&](KeyedStore::Id id) {
    store_.mark_saved(id);
    if (are_states_changed) store_.mark_changed(id);
  });
}

void KeyedPartition::free_and_measure(const std::function<void(std::string_view, std::size_t, bool)>& visit) {
  const StateLayout layout = logic_->state_layout();
  store_.for_each([&](KeyedStore::Id id) {
    const std::uint64_t before = memory_.bytes();
    {
      const MemoryAccount::Scope charged{&memory_};
      layout.destroy(store_.state(id));
      layout.construct(store_.state(id));
    }
    visit(store_.key(id), layout.size + before - std::min(before, memory_.bytes()), false);
  });
  arrivals_.for_each([&](const ArrivalQueue::Arrival& arrival) {
    visit(arrival.key.bytes, arrival.key.bytes.size() + arrival.payload.size(), true);
  });
}

}  // namespace ep

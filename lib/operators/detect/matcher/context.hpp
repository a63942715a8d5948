// What the matcher remembers of one key.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/base/prefetch.hpp"
#include "core/base/time.hpp"
#include "operators/detect/matcher/absence_search.hpp"
#include "operators/detect/matcher/event_log.hpp"
#include "operators/detect/matcher/run_index.hpp"
#include "operators/detect/matcher/start_search.hpp"
#include "operators/types/key_spelling.hpp"

namespace ep::pattern {

// How the event that opened a context wrote its key.
struct KeySpelling {
  types::NumberParts numbers = 0;
  std::string json;  // Only if it does not follow from the key's bytes and `numbers`.

  void assign(std::string_view key, std::string_view spelling) {
    const std::optional<types::NumberParts> parts = types::find_number_parts(key, spelling);
    numbers = parts.value_or(0);
    parts ? json.clear() : void(json = spelling);
  }
  void save(StateWriter& out) const {
    out.number(json.empty() ? numbers + 1U : 0);
    if (!json.empty()) out.text(json);
  }
  void restore(StateReader& in) {
    const std::uint64_t code = in.number();
    numbers = static_cast<types::NumberParts>(code - 1);
    code == 0 ? void(json = in.text()) : json.clear();
  }
};

// An event at which a match may have begun.
struct Start {
  EventTime time;
  std::uint64_t sequence = 0;  // With `time`, its rank among the events of all keys.
  Serial serial : 57 = 0;
  Origin origin : 6 = 0;
  bool is_spent : 1 = false;  // It has given a match, a match has discarded it, or it has come to nothing.

  // For a run that has it in its StartSet.
  bool counts_for(Origin origin_of_run) const { return !is_spent && origin == origin_of_run; }
};

// The starts whose windows are still open. Every window is equally long, so they close in this order.
class StartQueue {
 public:
  bool empty() const { return size() == 0; }
  std::size_t size() const { return starts_.size() - dropped_; }
  StartId oldest() const { return erased_ + dropped_ + 1; }
  StartId newest() const { return erased_ + starts_.size(); }
  Start& operator[](StartId id) { return starts_[id - erased_ - 1]; }
  const Start& operator[](StartId id) const { return starts_[id - erased_ - 1]; }

  // Returns the newest start that is not after the event `serial`, or one less than oldest().
  StartId last_through(Serial serial) const {
    const std::span<const Start> open = std::span{starts_}.subspan(dropped_);
    const auto end =
        std::ranges::partition_point(open, [&](const Start& start) { return start.serial <= serial; });
    return oldest() - 1 + static_cast<StartId>(end - open.begin());
  }

  void spend(const StartSet& set, Origin origin) {
    for (const StartSet::Stretch& stretch : set.stretches()) {
      for (StartId id = stretch.after + 1; id <= stretch.last; ++id) {
        if ((*this)[id].origin == origin) (*this)[id].is_spent = true;
      }
    }
  }

  void push_back(const Start& start) { starts_.push_back(start); }
  void drop_through(StartId id) {
    dropped_ = id - erased_;
    if (2 * dropped_ <= starts_.size()) return;
    starts_.erase(starts_.begin(), starts_.begin() + static_cast<std::ptrdiff_t>(dropped_));
    erased_ += std::exchange(dropped_, 0);
  }
  // Starts are numbered from 1 again.
  void clear() {
    starts_.clear();
    erased_ = dropped_ = 0;
  }
  std::size_t capacity() const { return starts_.capacity(); }

 private:
  std::vector<Start> starts_;
  std::size_t dropped_ = 0;  // These are erased once they are the greater part.
  StartId erased_ = 0;
};

struct Context {
  // The simplest patterns do without these.
  struct Extras {
    RunIndex index;
    EventLog log;
    std::unique_ptr<StartSearch> start_search;
    std::unique_ptr<AbsenceSearch> absence_search;
    // The runs of starts before this event may have missed steps, so only the search can decide those.
    Serial sampled_until = 0;
    // What PREV reads of the last events, and the time of the very last: see Conditions::link().
    std::string recent_rows;
    EventTime recent_time;
    // Under AfterMatch::kKeepOthers: the last events of the absences that were reported.
    std::set<Serial> reported_ends;
    // No start after this event can lie between the ends of a match.
    Serial last_inner_start = 0;
  };

  KeySpelling spelling;
  Serial serial = 0;  // Of the last event.
  StartQueue starts;
  std::vector<Run> runs;  // Those that are not in the index.
  std::unique_ptr<Extras> extras;

  Extras& with_extras() {
    if (!extras) extras = std::make_unique<Extras>();
    return *extras;
  }
  // See KeyedOperator::prefetch_state().
  void prefetch(int depth) const {
    if (depth == 1) return ep::prefetch(this);
    if (depth == 2 && !starts.empty()) ep::prefetch(&starts[starts.oldest()]);
    if (depth == 2 && !runs.empty()) ep::prefetch(runs.data());
    if (depth == 2 && extras) ep::prefetch(extras.get());
    if (depth == 3 && extras && extras->log.size() > 0) ep::prefetch(&extras->log[extras->log.size() - 1]);
  }
  bool is_indexed() const { return extras && !extras->index.empty(); }
  bool has_runs() const { return !runs.empty() || is_indexed(); }
  // A start from a checkpoint of format 1 may not be.
  bool is_logged(StartId start) const { return extras && extras->log.find(starts[start].serial) != nullptr; }
  bool has_recent_rows() const { return extras && !extras->recent_rows.empty(); }
};

// All that a key needs if it has one start with one run, as most do.
struct LoneRun {
  EventTime start;
  std::uint64_t sequence = 0;
  StateId state = kNoThreads;
  types::NumberParts numbers = 0;
};

// The state of a key: nothing, a LoneRun, or a Context on the heap. There may be millions, and a std::variant
// would be twice as large.
class KeyState {
 public:
  KeyState() = default;
  KeyState(KeyState&& other) noexcept : fields_(std::exchange(other.fields_, {})) {}
  KeyState& operator=(KeyState&& other) noexcept {
    std::swap(fields_, other.fields_);
    return *this;
  }
  ~KeyState() { release_context(); }

  explicit KeyState(std::unique_ptr<Context> context)
      : fields_{.context = context.release(), .state = kHasContext} {}
  // It is empty if the run is dead.
  explicit KeyState(const LoneRun& run)
      : fields_{.sequence = run.sequence,
                .start_low = static_cast<std::uint64_t>(run.start.time_since_epoch().count()),
                .start_high = static_cast<std::int8_t>(run.start.time_since_epoch().count() >> 64),
                .numbers = run.numbers,
                .state = run.state} {}

  bool empty() const { return fields_.state == kNoThreads; }
  // Null if it has none.
  Context* context() const { return fields_.state == kHasContext ? fields_.context : nullptr; }
  // Leaves the state empty.
  std::unique_ptr<Context> release_context() {
    std::unique_ptr<Context> released{context()};
    fields_ = {};
    return released;
  }
  // For a state without a context.
  LoneRun lone_run() const {
    const Duration start{(fields_.start_high * (Int128{1} << 64)) + fields_.start_low};
    return {EventTime{start}, fields_.sequence, fields_.state, fields_.numbers};
  }

 private:
  static constexpr StateId kHasContext = UINT32_MAX;

  struct Fields {
    union {
      std::uint64_t sequence = 0;
      Context* context;
    };
    std::uint64_t start_low = 0;  // The time of an event fits in 72 bits.
    std::int8_t start_high = 0;
    types::NumberParts numbers = 0;
    StateId state = kNoThreads;
  };

  Fields fields_;
};
static_assert(sizeof(KeyState) <= 24);

}  // namespace ep::pattern

// Format 1 numbered the starts of all keys together, and kept them in one list, in which each start pointed
// to the next of its key. Now each key has its own. Rows, bindings, serials and sets of threads are as they
// were.
#include "host/migration/detect.hpp"

#include <algorithm>
#include <set>

namespace ep::migration {
namespace {

constexpr std::size_t kRowsOfEvent = 4;
constexpr std::size_t kDeepestPosition = 1000;
// The flags of a payload that has rows and an origin.
constexpr std::uint64_t kPayloadWithDetails = 3;

struct OldStart {
  Rank rank;
  std::uint64_t serial = 0;
  std::size_t to_next = 0;
  bool was_reported = false;
};

void skip_event_rows(StateReader& in) {
  for (std::size_t row = 0; row < kRowsOfEvent; ++row) in.text();
}

void skip_threads(StateReader& in, std::size_t depth) {
  if (depth > kDeepestPosition) StateReader::fail();
  for (std::size_t threads = in.count(); threads > 0; --threads) {
    for (bool has_position = true; has_position; has_position = in.flag()) {
      in.number();  // The node.
      in.number();  // The progress.
      skip_threads(in, depth + 1);
    }
    in.text();  // The bindings.
  }
}

void skip_event_log(StateReader& in) {
  for (std::size_t events = in.count(); events > 0; --events) {
    in.number();  // The serial.
    in.number();  // The terms.
    skip_event_rows(in);
  }
}

class DetectMigration {
 public:
  DetectMigration(const DetectCommand& command, StateReader& old, KeyedSnapshot& snapshot)
      : command_(command), old_(old), snapshot_(snapshot) {}

  void convert_waiting_event() {
    const EventTime time = old_.time();
    const std::size_t input = old_.number();
    const std::string_view json = old_.text();
    StateWriter payload;
    payload.number(old_.number());  // The terms.
    const std::string key = command_.encode_key(json, payload);
    const bool has_details = old_.flag();
    payload.number(has_details ? kPayloadWithDetails : 0);
    if (has_details) {
      payload.buffer().append(take_bytes(old_, [](StateReader& in) {
        skip_event_rows(in);
        read_event(in);
        in.number();  // The terms of its types.
      }));
    }
    snapshot_.put_arrival(key, time, input, payload.bytes());
  }

  void convert_matcher() {
    serial_ = old_.number();
    old_.number();  // Two counters for --stats, which now counts for each run.
    old_.number();
    read_starts();
    for (std::size_t contexts = old_.count(); contexts > 0; --contexts) convert_context();
  }

 private:
  void read_starts() {
    first_id_ = old_.number();
    OldStart start{{EventTime{}}};
    for (std::size_t left = old_.count(); left > 0; --left) {
      start.rank = {start.rank.time + old_.time().time_since_epoch(), snapshot_.next_sequence()};
      if (start.rank.time < kFirstTime || start.rank.time > kLastTime) StateReader::fail();
      start.serial += old_.number();
      const std::size_t link = old_.index(2 * left);
      start.to_next = link >> 1U;
      start.was_reported = (link & 1U) != 0;
      starts_.push_back(start);
    }
  }

  void convert_context() {
    state_.buffer().clear();
    state_.text("");  // It is not packed. The matcher packs it on restoring, if it can.
    const std::string key = command_.encode_key(old_.text(), state_);
    state_.number(serial_);

    own_starts_.assign(1, old_.index(starts_.size()));
    while (const std::size_t to_next = starts_[own_starts_.back()].to_next)
      own_starts_.push_back(own_starts_.back() + to_next);
    write_starts();
    const std::size_t runs = old_.count();
    old_.flag();  // Whether the runs were indexed.
    state_.number(runs);
    for (std::size_t run = 0; run < runs; ++run) convert_run();

    const bool has_extras = old_.flag();
    state_.flag(has_extras);
    if (has_extras) {
      state_.buffer().append(take_bytes(old_, skip_event_log));
      // For PREV, every event counted as a start.
      state_.text(old_.text());
      state_.time(starts_[own_starts_.back()].rank.time);
      state_.number(0);  // No end of a reported absence is known.
    }
    const Rank oldest = starts_[own_starts_.front()].rank;
    snapshot_.changes.put_key(key, Rank{oldest.time + command_.within, oldest.sequence},
                              [&](StateWriter& out) { out.buffer().append(state_.bytes()); });
  }

  void write_starts() {
    state_.number(own_starts_.size());
    OldStart previous{{EventTime{}}};
    for (const std::size_t index : own_starts_) {
      const OldStart& start = starts_[index];
      state_.time(EventTime{start.rank.time - previous.rank.time});
      state_.number(start.rank.sequence);
      state_.number(start.serial - previous.serial);
      state_.flag(start.was_reported);
      previous = start;
    }
  }

  // A set of threads was written where it first occurred, and after that as its number.
  void convert_run() {
    const std::size_t number = old_.index(thread_sets_.size() + 1);
    if (number == 0) thread_sets_.push_back(take_bytes(old_, [](StateReader& in) { skip_threads(in, 0); }));
    state_.text(number == 0 ? thread_sets_.back() : thread_sets_[number - 1]);

    const std::size_t stretches = old_.count();
    state_.number(stretches);
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
      const std::uint64_t last = first_id_ + starts_.size() - 1 - old_.number();
      const std::uint64_t after = last - old_.number();
      state_.number(own_starts_.size() - own_starts_through(last));
      state_.number(own_starts_through(last) - own_starts_through(after));
      state_.number(old_.number());  // The last event that these starts cover.
    }
    state_.text(old_.text());  // The bindings.
    state_.number(0);          // It has waited from the first, and has no links.
    state_.number(0);
  }

  // Returns how many starts of the context have this old id or a lower one.
  std::size_t own_starts_through(std::uint64_t id) const {
    if (id < first_id_) return 0;
    return static_cast<std::size_t>(std::ranges::upper_bound(own_starts_, id - first_id_) -
                                    own_starts_.begin());
  }

  const DetectCommand& command_;
  StateReader& old_;
  KeyedSnapshot& snapshot_;
  std::uint64_t serial_ = 0;
  std::uint64_t first_id_ = 0;
  std::vector<OldStart> starts_;
  std::vector<std::size_t> own_starts_;  // Those of the context being converted, as indexes into `starts_`.
  std::vector<std::string_view> thread_sets_;
  StateWriter state_;
};

}  // namespace

Migration detect(const DetectCommand& command) {
  return [command](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log) {
    KeyedSnapshot snapshot{info, log};
    snapshot.read_watermarks(old);
    snapshot.progress.newest = old.time();
    if (snapshot.progress.newest > kBeginningOfTime) snapshot.progress.order = Needs::Order::kEventTime;
    const std::uint64_t occurred_terms = old.number();
    DetectMigration migration{command, old, snapshot};
    for (std::size_t waiting = old.count(); waiting > 0; --waiting) migration.convert_waiting_event();
    migration.convert_matcher();
    snapshot.finish(state);

    std::set<std::string_view> occurred;
    for (std::size_t term = 0; term < command.term_types.size(); ++term) {
      if ((occurred_terms >> term & 1U) != 0) occurred.insert(command.term_types[term]);
    }
    state.number(occurred.size());
    for (const std::string_view type : occurred) {
      state.text(type);
      state.flag(false);  // Nothing is known of what a stream of that name holds.
      state.flag(false);
    }
  };
}

}  // namespace ep::migration

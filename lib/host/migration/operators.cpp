#include "host/migration/operators.hpp"

#include <map>

namespace ep::migration {
namespace {

// Format 1 fired a timer when time reached it, and the engine does when time has passed it.
constexpr Duration kJustBefore{1};

// What the three tools with a --clock saved first. They took events as they came, and so go on doing.
void read_clock(StateReader& old, KeyedProgress& progress) {
  constexpr std::array<std::optional<Needs::Order>, 3> kOrders{std::nullopt, Needs::Order::kWallClock,
                                                               Needs::Order::kEventClock};
  progress.order = kOrders[old.index(kOrders.size())];
  progress.clock = old.time();
  if (progress.clock == kBeginningOfTime) progress.order.reset();
  if (progress.order == Needs::Order::kEventClock) progress.newest = progress.clock;
  progress.gate.on_watermark({old.time()});
  progress.written = old.time();
}

void skip_interleaver(StateReader& in, std::size_t inputs) {
  for (std::size_t input = 0; input < inputs; ++input) {
    in.time();
    in.number();
    in.flag();
    for (std::size_t left = in.count(); left > 0; --left) {
      in.number();
      in.time();
      read_event(in);
    }
  }
}

void skip_summary(StateReader& in, std::size_t values, std::size_t merged_objects) {
  in.text();
  in.optional_time();
  for (std::size_t i = 0; i < values; ++i) in.text();
  for (std::size_t i = 0; i < merged_objects; ++i) {
    for (std::size_t members = in.count(); members > 0; --members) {
      in.text();
      in.text();
      in.time();
    }
  }
}

// Returns the last, if there is one.
std::optional<EventTime> skip_pass_times(StateReader& in) {
  std::optional<EventTime> last;
  for (std::size_t left = in.count(); left > 0; --left) last = in.time();
  return last;
}

}  // namespace

Migration batch() {
  return [](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log) {
    KeyedSnapshot snapshot{info, log};
    read_clock(old, snapshot.progress);
    const std::uint64_t count = old.number();
    const std::string_view text = old.text();
    const std::optional<EventTime> due = old.optional_time();
    const Rank timer{due ? *due - kJustBefore : kEndOfTime, snapshot.next_sequence()};
    snapshot.changes.put_key("", count > 0 ? std::optional{timer} : std::nullopt, [&](StateWriter& out) {
      out.number(count);
      out.text(text);
      out.time(old.time());
      out.optional_time(old.optional_time());
      out.text(old.text());
    });
    snapshot.finish(state);
  };
}

// The state ended with the events that wait for sorting, of which there are none.
Migration merge() {
  return [](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& /*log*/) {
    InputGate gate{info};
    gate.restore(old);
    gate.save(state);
    state.buffer().append(take_bytes(old, [&](StateReader& in) {
      in.time();
      skip_interleaver(in, info.input_names.size());
    }));
    old.index(1);
  };
}

Migration sorted_merge() {
  return [](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log) {
    KeyedSnapshot snapshot{info, log};
    snapshot.progress.gate.restore(old);
    snapshot.progress.written = snapshot.progress.gate.watermark();
    snapshot.progress.newest = old.time();
    if (snapshot.progress.newest > kBeginningOfTime) snapshot.progress.order = Needs::Order::kEventTime;
    skip_interleaver(old, info.input_names.size());
    for (std::size_t left = old.count(); left > 0; --left) {
      const EventTime time = old.time();
      const std::size_t input = old.number();
      snapshot.put_arrival("", time, input, take_bytes(old, read_event));
    }
    snapshot.finish(state);
  };
}

Migration summarize(std::size_t values, std::size_t merged_objects, std::optional<Duration> expire) {
  return [=](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log) {
    struct Open {
      std::string_view key;
      std::string_view summary;
      Rank last_event;
      std::optional<EventTime> hold;
    };
    KeyedSnapshot snapshot{info, log};
    read_clock(old, snapshot.progress);
    const std::array counters{old.number(), old.number()};
    std::vector<Open> summaries(old.count());
    for (Open& open : summaries) {
      open = {old.text(),
              take_bytes(old, [&](StateReader& in) { skip_summary(in, values, merged_objects); }),
              {old.time(), snapshot.next_sequence()},
              old.optional_time()};
    }
    std::map<std::string_view, Rank> closings;
    for (std::size_t left = old.count(); left > 0; --left) {
      const std::string_view key = old.text();
      closings[key] = {old.time() - kJustBefore, snapshot.next_sequence()};
    }

    for (const Open& open : summaries) {
      Rank timer{kEndOfTime, open.last_event.sequence};
      if (expire)
        timer = {open.last_event.time + *expire - kJustBefore, timer.sequence | std::uint64_t{1} << 63};
      const auto closing = closings.find(open.key);
      if (closing != closings.end()) timer = std::min(timer, closing->second);
      snapshot.changes.put_key(open.key, timer, [&](StateWriter& out) {
        out.buffer().append(open.summary);
        open.last_event.save(out);
        out.optional_time(open.hold);
        out.flag(closing != closings.end());
        if (closing != closings.end()) closing->second.save(out);
      });
    }
    snapshot.finish(state);
    for (const std::uint64_t counter : counters) state.number(counter);
  };
}

Migration throttle(bool has_classes, bool has_cardinality, Duration per) {
  return [=](StateReader& old, const StreamInfo& info, StateWriter& state, ChangeLog& log) {
    KeyedSnapshot snapshot{info, log};
    read_clock(old, snapshot.progress);
    StateWriter counters;
    const std::size_t classes = old.count();
    counters.number(classes);
    for (std::size_t i = 0; i < classes; ++i) {
      StateWriter name;
      const std::string_view saved_name = old.text();
      name.text(has_classes ? saved_name : "");
      counters.buffer().append(name.bytes());
      for (const std::uint64_t number : {snapshot.next_sequence(), old.number(), old.number()})
        counters.number(number);

      const std::string_view windows = take_bytes(old, [&](StateReader& in) {
        for (std::size_t left = in.count(); left > 0; --left) {
          const std::string key = name.buffer().str().append(in.text());
          std::optional<EventTime> last;
          const std::string_view times =
              take_bytes(in, [&](StateReader& passes) { last = skip_pass_times(passes); });
          if (has_cardinality || !last) continue;
          snapshot.changes.put_key(key, Rank{*last + per - kJustBefore, snapshot.next_sequence()},
                                   [&](StateWriter& out) { out.buffer().append(times); });
        }
      });
      if (has_cardinality) {
        snapshot.changes.put_key(name.bytes(), std::nullopt,
                                 [&](StateWriter& out) { out.buffer().append(windows); });
      }
    }
    snapshot.finish(state);
    state.buffer().append(counters.bytes());
  };
}

}  // namespace ep::migration

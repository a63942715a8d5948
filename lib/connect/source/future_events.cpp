#include "connect/source/future_events.hpp"

#include <algorithm>
#include <utility>

#include "core/json/walk.hpp"

namespace ep::source {
namespace {

void save_held(StateWriter& out, const FutureEvents::Held& held) {
  out.number(held.split);
  held.event.save(out);
}

// As it is spelled there. Empty if there is none.
std::string key_in(std::string_view envelope) {
  return std::string{envelope.empty() ? "" : json::find_member(envelope, "key")};
}

}  // namespace

void FutureEvents::add(SplitId split, const Event& event) {
  latest_ = std::max(latest(), *event.time);
  hold(split, event);
  if (bytes_ > most_bytes_) spill();
}

void FutureEvents::hold(SplitId split, const Event& event) {
  const auto place = held_.emplace(*event.time, Held{.split = split});
  place->second.event.assign(event);
  bytes_ += place->second.event.bytes();
  if (std::string key = key_in(event.envelope); !key.empty())
    by_key_.emplace(std::pair{std::move(key), *event.time}, place);
}

void FutureEvents::hold_saved(std::string_view events, std::size_t splits) {
  StoredEvent stored;
  for (StateReader in{events}; !in.at_end();) {
    const SplitId split = in.index(splits);
    stored.restore(in);
    if (!stored.view().time) StateReader::fail();
    hold(split, stored.view());
  }
}

FutureEvents::Held FutureEvents::take(ByTime::iterator place) {
  bytes_ -= place->second.event.bytes();
  const auto [first, end] = by_key_.equal_range({key_in(place->second.event.view().envelope), place->first});
  if (first != end)
    by_key_.erase(std::find_if(first, end, [&](const auto& entry) { return entry.second == place; }));
  return std::move(held_.extract(place).mapped());
}

FutureEvents::Held FutureEvents::take_earliest() {
  Held held = take(held_.begin());
  refill();
  return held;
}

std::vector<FutureEvents::Held> FutureEvents::take_overtaken(std::string_view envelope, EventTime time,
                                                             EventTime limit) {
  const std::string key = key_in(envelope);
  auto next = by_key_.lower_bound({key, kBeginningOfTime});
  const auto end = by_key_.upper_bound({key, kEndOfTime});
  if (next == end || std::prev(end)->first.second <= time || std::prev(end)->first.second > limit) return {};
  std::vector<Held> taken;
  while (next != end) taken.push_back(take((next++)->second));
  refill();
  return taken;
}

void FutureEvents::refill() {
  while (spilled_.earliest() < earliest()) hold_saved(spilled_.take_earliest(), SIZE_MAX);
}

// Moves the later half to disk. Pages are small, because those of different spills overlap in time, and one
// of each may have to come back at once.
void FutureEvents::spill() {
  const std::size_t page_bytes = most_bytes_ / 256;
  auto next = std::next(held_.begin());
  for (std::size_t kept = 0; next != held_.end() && kept < most_bytes_ / 2; ++next) {
    kept += next->second.event.bytes();
  }
  while (next != held_.end()) {
    const EventTime first = next->first;
    StateWriter page;
    while (next != held_.end() && page.bytes().size() <= page_bytes) save_held(page, take(next++));
    spilled_.add(first, page.bytes());
  }
}

void FutureEvents::save(StateWriter& out, ChangeLog& log) {
  StateWriter events;
  for (const auto& [time, held] : held_) save_held(events, held);
  out.text(events.bytes());
  out.time(latest_);
  spilled_.save(out, log);
}

void FutureEvents::restore(StateReader& in, ChangeLog& log, std::size_t splits) {
  hold_saved(in.text(), splits);
  latest_ = in.time();
  spilled_.restore(in, log);
}

}  // namespace ep::source

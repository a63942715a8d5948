#include "host/flink/waiting_arrivals.hpp"

#include <algorithm>

namespace ep::flink {

void WaitingArrivals::push(const Arrival& arrival) {
  packed_.buffer().clear();
  packed_.text(arrival.origin);
  packed_.buffer().append(arrival.payload);
  queue_.push(PackedRank{{arrival.time, pushed_++}}, arrival.key, packed_.bytes());
}

std::span<const WaitingArrivals::Arrival> WaitingArrivals::take_round(Position until) {
  constexpr std::size_t kEnough = 2048;
  queue_.sort();
  round_.clear();
  round_bytes_.buffer().clear();
  for (; queue_.size() > 0; queue_.pop()) {
    const ArrivalQueue::Arrival first = queue_.first();
    const EventTime time = first.rank.time;
    if (!(Position{time} < until) || (round_.size() >= kEnough && round_.back().time < time)) break;
    round_.push_back({.time = time, .key = {{}, first.key.hash}});
    round_bytes_.text(first.key.bytes);
    round_bytes_.text(first.payload);
  }
  // Only now do the bytes stay where they are.
  StateReader copies{round_bytes_.bytes()};
  for (Arrival& arrival : round_) {
    arrival.key.bytes = copies.text();
    StateReader packed{copies.text()};
    arrival.origin = packed.text();
    arrival.payload = packed.rest();
  }
  sort_round();
  return round_;
}

// Equal origins keep the order of their channel, which is that of their bytes.
void WaitingArrivals::sort_round() {
  const auto is_earlier = [](const Arrival& a, const Arrival& b) {
    const int order = a.origin.compare(b.origin);
    return order != 0 ? order < 0 : a.origin.data() < b.origin.data();
  };
  for (auto first = round_.begin(); first != round_.end();) {
    const auto end =
        std::find_if(first, round_.end(), [&](const Arrival& a) { return a.time != first->time; });
    if (!std::is_sorted(first, end, is_earlier)) std::sort(first, end, is_earlier);
    first = end;
  }
}

std::optional<EventTime> WaitingArrivals::first_time_before(Position until) const {
  if (queue_.size() == 0) return std::nullopt;
  const EventTime time = queue_.first().rank.time;
  return Position{time} < until ? std::optional{time} : std::nullopt;
}

std::vector<WaitingArrivals::Arrival> WaitingArrivals::of_group(std::size_t key_group) const {
  std::vector<ArrivalQueue::Arrival> found;
  queue_.for_each([&](const ArrivalQueue::Arrival& arrival) {
    if (arrival.key.group() == key_group) found.push_back(arrival);
  });
  std::ranges::sort(found, {}, [](const ArrivalQueue::Arrival& arrival) { return arrival.rank.sequence; });
  std::vector<Arrival> arrivals;
  for (const ArrivalQueue::Arrival& arrival : found) {
    StateReader packed{arrival.payload};
    arrivals.push_back({arrival.rank.time, packed.text(), arrival.key, packed.rest()});
  }
  return arrivals;
}

}  // namespace ep::flink

#include "connect/source/future_events.hpp"

#include <utility>

namespace ep::source {

void FutureEvents::add(SplitId split, const Event& event) {
  Held& held = held_.emplace(*event.time, Held{.split = split})->second;
  held.event.assign(event);
  bytes_ += held.event.bytes();
}

FutureEvents::Held FutureEvents::take(ByTime::iterator place) {
  bytes_ -= place->second.event.bytes();
  return std::move(held_.extract(place).mapped());
}

void FutureEvents::save(StateWriter& out) const {
  out.number(held_.size());
  for (const auto& [time, held] : held_) {
    out.number(held.split);
    held.event.save(out);
  }
}

void FutureEvents::restore(StateReader& in, std::size_t splits) {
  StoredEvent stored;
  for (std::size_t left = in.count(); left > 0; --left) {
    const SplitId split = in.index(splits);
    stored.restore(in);
    if (!stored.view().time) StateReader::fail();
    add(split, stored.view());
  }
}

}  // namespace ep::source

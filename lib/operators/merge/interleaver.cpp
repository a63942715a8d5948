#include "operators/merge/interleaver.hpp"

#include <utility>

#include "core/base/size.hpp"

namespace ep::operators {
namespace {

using Kind = Interleaver::Record::Kind;

constexpr std::uint64_t kTurnBytes = 64 * kKiB;

}  // namespace

std::optional<std::size_t> Interleaver::whose_turn() const {
  const auto rank = [&](std::size_t input) {
    return std::pair{lanes_[input].progress, lanes_[input].bytes / kTurnBytes};
  };
  std::optional<std::size_t> first;
  for (std::size_t input = 0; input < lanes_.size(); ++input) {
    if (lanes_[input].closed && lanes_[input].held.empty()) continue;
    if (!first || rank(input) < rank(*first)) first = input;
  }
  return first;
}

void Interleaver::step_over(const Record& record) {
  Lane& lane = lanes_[record.input];
  if (record.kind == Kind::kEvent) {
    lane.bytes += record.event->object.size();
  } else if (record.kind == Kind::kComplete) {
    lane.closed = true;
  } else if (record.time > lane.progress) {
    lane.progress = record.time;
    lane.bytes = 0;
  }
}

void Interleaver::hold(const Record& record) {
  Held& held = lanes_[record.input].held.extend();
  held.kind = record.kind;
  held.time = record.time;
  held.event.assign(record.kind == Kind::kEvent ? *record.event : Event{});
  ++size_;
  bytes_ += held.event.bytes();
}

void Interleaver::drop_first(Lane& lane) {
  --size_;
  bytes_ -= lane.held.front().event.bytes();
  lane.held.pop_front();
}

void Interleaver::save(StateWriter& out) const {
  for (const Lane& lane : lanes_) {
    out.time(lane.progress);
    out.number(lane.bytes);
    out.flag(lane.closed);
    out.number(lane.held.size());
    for (std::size_t i = 0; i < lane.held.size(); ++i) {
      out.number(static_cast<std::uint64_t>(lane.held[i].kind));
      out.time(lane.held[i].time);
      lane.held[i].event.save(out);
    }
  }
}

void Interleaver::restore(StateReader& in) {
  for (std::size_t input = 0; input < lanes_.size(); ++input) {
    lanes_[input].progress = in.time();
    lanes_[input].bytes = in.number();
    lanes_[input].closed = in.flag();
    StoredEvent stored;
    for (std::size_t left = in.count(); left > 0; --left) {
      const auto kind = static_cast<Kind>(in.index(static_cast<std::size_t>(Kind::kComplete) + 1));
      const EventTime time = in.time();
      stored.restore(in);
      const Event event = stored.view();
      if (event.input >= lanes_.size()) StateReader::fail();
      hold({kind, input, time, &event});
    }
  }
}

}  // namespace ep::operators

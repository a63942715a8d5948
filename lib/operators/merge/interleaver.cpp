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
    return std::pair{queues_[input].progress, queues_[input].bytes / kTurnBytes};
  };
  std::optional<std::size_t> first;
  for (std::size_t input = 0; input < queues_.size(); ++input) {
    if (queues_[input].closed && queues_[input].held.empty()) continue;
    if (!first || rank(input) < rank(*first)) first = input;
  }
  return first;
}

void Interleaver::step_over(const Record& record) {
  InputQueue& queue = queues_[record.input];
  if (record.kind == Kind::kEvent || record.kind == Kind::kTombstone) {
    queue.bytes += record.event->object.size();
  } else if (record.kind == Kind::kComplete) {
    queue.closed = true;
  } else if (record.time > queue.progress) {
    queue.progress = record.time;
    queue.bytes = 0;
  }
}

void Interleaver::hold(const Record& record) {
  Held& held = queues_[record.input].held.emplace_back();
  held.kind = record.kind;
  held.time = record.time;
  held.event.assign(record.event != nullptr ? *record.event : Event{});
  ++size_;
  bytes_ += held.event.bytes();
}

void Interleaver::drop_first(InputQueue& queue) {
  --size_;
  bytes_ -= queue.held.front().event.bytes();
  queue.held.pop_front();
}

void Interleaver::save(StateWriter& out) const {
  for (const InputQueue& queue : queues_) {
    out.time(queue.progress);
    out.number(queue.bytes);
    out.flag(queue.closed);
    out.number(queue.held.size());
    for (const auto& held : queue.held) {
      out.choice(held.kind);
      out.time(held.time);
      held.event.save(out);
    }
  }
}

void Interleaver::restore(StateReader& in) {
  for (std::size_t input = 0; input < queues_.size(); ++input) {
    queues_[input].progress = in.time();
    queues_[input].bytes = in.number();
    queues_[input].closed = in.flag();
    StoredEvent stored;
    for (std::size_t left = in.count(); left > 0; --left) {
      const Kind kind = in.choice(Kind::kTombstone);
      const EventTime time = in.time();
      stored.restore(in);
      const Event event = stored.view();
      if (event.input >= queues_.size()) StateReader::fail();
      hold({kind, input, time, &event});
    }
  }
}

}  // namespace ep::operators

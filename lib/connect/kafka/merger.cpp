#include "connect/kafka/merger.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/prefetch.hpp"

namespace ep::kafka {
namespace {

io::File make_eventfd() {
  const int descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  if (descriptor < 0) throw_system_failure("eventfd");
  return {descriptor, "eventfd"};
}

}  // namespace

Merger::Merger(Split::Context context) : wakeup_(make_eventfd()), context_(std::move(context)) {
  context_.reading.wakeup = descriptor();
}

void Merger::add(Cursor& cursor, Offset end) {
  empty_.push_back(&splits_.emplace_back(context_, cursor, end));
  heads_.resize(std::max(heads_.size(), cursor.split + 1));
  is_waiting_ = true;
}

std::list<Split>& Merger::edit_splits() {
  order_ = {};
  taken_ = nullptr;
  empty_.clear();
  for (Split& split : splits_) empty_.push_back(&split);
  is_waiting_ = !empty_.empty();
  return splits_;
}

void Merger::sweep(bool are_ends_current, ProcessingTime now) {
  swept_at_ = now;
  if (empty_.empty()) return;
  eventfd_t signals = 0;
  eventfd_read(descriptor(), &signals);
  std::erase_if(empty_, [&](Split* split) { return advance(*split); });
  is_waiting_ = has_gap_ = false;
  for (Split* split : empty_) {
    is_waiting_ = split->is_awaited(now) || is_waiting_;
    has_gap_ = has_gap_ || split->has_gap();
    split->update_caught_up(are_ends_current);
  }
}

source::Feed::Result Merger::next(formats::Message& message, source::SplitId& split) {
  using Result = source::Feed::Result;
  if (Split* taken = std::exchange(taken_, nullptr); taken != nullptr && !advance(*taken)) {
    empty_.push_back(taken);
    is_waiting_ = taken->is_awaited(swept_at_) || is_waiting_;
  }
  if (splits_.empty()) return Result::kFinished;
  if (is_waiting_ || order_.empty()) return Result::kNothingYet;
  taken_ = first_head().split;
  order_.pop();
  if (!order_.empty()) warm_up(first_head());
  taken_->reader().take_head(message);
  split = taken_->cursor().split;
  return Result::kMessage;
}

// Among many partitions, a split has left the cache by its next turn.
void Merger::warm_up(const Head& head) {
  prefetch(reinterpret_cast<const StartOfPayload*>(head.payload));
  prefetch(head.split);
  prefetch(head.cursor);
}

// Queues the split's next message, or ends the split. Returns false if it has nothing yet.
bool Merger::advance(Split& split) {
  Cursor& cursor = split.cursor();
  if (split.find_head(swept_at_)) {
    heads_[cursor.split] = {&split, &cursor, split.reader().head_payload().data()};
    order_.push(HeadKey{split.reader().head_timestamp()} << 64 | cursor.split);
    return true;
  }
  if (!split.reader().is_exhausted()) return false;
  cursor.finished = true;
  context_.listener.finish_split(cursor.split);
  splits_.remove_if([&](const Split& other) { return &other == &split; });
  return true;
}

}  // namespace ep::kafka

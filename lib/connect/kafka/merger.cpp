#include "connect/kafka/merger.hpp"

#include <sys/eventfd.h>

#include <utility>

namespace ep::kafka {

Merger::Merger(Split::Context context) : wakeup_(make_eventfd()), context_(std::move(context)) {
  context_.reading.wakeup = descriptor();
}

void Merger::add(Cursor& cursor, Offset end) {
  empty_.push_back(&splits_.emplace_back(context_, cursor, end));
  is_waiting_ = true;
}

void Merger::note_last_messages() {
  for (Split& split : splits_) split.reader().note_last_message();
}

std::list<Split>& Merger::edit_splits() {
  note_last_messages();
  heads_ = {};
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
  if (is_waiting_ || heads_.empty()) return Result::kNothingYet;
  taken_ = &heads_.pop(context_.listener);
  taken_->reader().take_head(message);
  split = taken_->cursor().split;
  return Result::kMessage;
}

// Queues the split's next message, or ends the split. Returns false if it has nothing yet.
bool Merger::advance(Split& split) {
  Cursor& cursor = split.cursor();
  if (split.find_head(swept_at_)) {
    heads_.push(split);
    return true;
  }
  if (!split.reader().is_exhausted()) return false;
  cursor.finished = true;
  context_.listener.finish_split(cursor.split);
  splits_.remove_if([&](const Split& other) { return &other == &split; });
  return true;
}

}  // namespace ep::kafka

#include "connect/kafka/merger.hpp"

#include <sys/eventfd.h>

#include <utility>

#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

// A live source goes on without a partition whose backlog does not come: its broker may be down for long. The
// partition still holds the watermark back.
constexpr std::chrono::seconds kLivePatience{3};

io::File make_doorbell() {
  const int descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  if (descriptor < 0) throw_system_failure("eventfd");
  return {descriptor, "eventfd"};
}

}  // namespace

Merger::Merger(PartitionReader::Context context, source::FeedListener& listener)
    : listener_(listener), doorbell_(make_doorbell()), context_(std::move(context)) {
  context_.doorbell = descriptor();
}

void Merger::add(Cursor& cursor, Offset backlog_end) {
  empty_.push_back(&inputs_.emplace_back(context_, cursor, backlog_end));
  waiting_ = true;
}

void Merger::sweep(const Monitor::Report* report, ProcessingTime now) {
  swept_at_ = now;
  if (empty_.empty()) return;
  eventfd_t rings = 0;
  eventfd_read(descriptor(), &rings);
  std::erase_if(empty_, [&](Input* input) { return advance(*input); });
  waiting_ = false;
  for (Input* input : empty_) {
    waiting_ = must_wait_for(*input) || waiting_;
    const Partition partition = input->reader.cursor().partition;
    set_caught_up(*input, report != nullptr && report->ends.contains(partition) &&
                              input->reader.read_to() >= report->ends.at(partition));
  }
}

source::Feed::Result Merger::next(formats::Message& message, source::Lane& lane) {
  using Result = source::Feed::Result;
  message_.reset();
  if (Input* input = std::exchange(taken_, nullptr); input != nullptr && !advance(*input)) {
    empty_.push_back(input);
    waiting_ = must_wait_for(*input) || waiting_;
  }
  if (inputs_.empty()) return Result::kFinished;
  if (waiting_ || heads_.empty()) return Result::kNothingYet;
  taken_ = heads_.top().input;
  heads_.pop();
  message_ = taken_->reader.take_head(message);
  lane = taken_->reader.cursor().lane;
  return Result::kMessage;
}

// Queues the input's next message, or ends the input. Returns false if it has nothing yet.
bool Merger::advance(Input& input) {
  Cursor& cursor = input.reader.cursor();
  if (input.reader.find_head()) {
    heads_.push({input.reader.head_timestamp(), cursor.partition, &input});
    input.awaited_since.reset();
    set_caught_up(input, false);
    return true;
  }
  if (!input.reader.is_exhausted()) return false;
  cursor.finished = true;
  listener_.finish_lane(cursor.lane);
  inputs_.remove_if([&](const Input& other) { return &other == &input; });
  return true;
}

bool Merger::must_wait_for(Input& input) const {
  if (input.reader.cursor().end != kUnbounded) return true;
  if (input.reader.read_to() >= input.backlog_end) return false;
  if (!input.awaited_since) input.awaited_since = swept_at_;
  return swept_at_ < *input.awaited_since + kLivePatience;
}

void Merger::set_caught_up(Input& input, bool caught_up) {
  if (std::exchange(input.caught_up, caught_up) != caught_up) {
    listener_.set_caught_up(input.reader.cursor().lane, caught_up);
  }
}

}  // namespace ep::kafka

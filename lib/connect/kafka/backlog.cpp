#include "connect/kafka/backlog.hpp"

#include <sys/eventfd.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"

namespace ep::kafka {

Backlog::Backlog(const PartitionReader::Context& context, FetcherPool& fetchers, const Cursor& cursor,
                 source::WatermarkPlan::Builder empty_plan, const std::shared_ptr<Spool>& spool)
    : context_(context),
      fetchers_(fetchers),
      spool_(spool),
      empty_plan_(std::move(empty_plan)),
      cursor_(cursor),
      scanned_to_(cursor.next),
      wanted_to_(cursor.next),
      plan_end_(cursor.next),
      next_plan_(empty_plan_) {
  // The reader of a spool verifies too, so it needs the same first message.
  if (!spool) cursor_.last.reset();
  start_if_there_is_room();
}

// librdkafka goes through all its partitions at each read from a socket, so finite scans take turns. A live
// one never ends, and must not wait behind a broker that is down.
void Backlog::start_if_there_is_room() {
  constexpr std::size_t kMostAtOnce = 256;
  Fetcher& first = fetchers_.ordinary();
  if (has_started_ || (cursor_.end != kUnbounded && first.queue_count() >= kMostAtOnce)) return;
  scanner_.emplace(context_, fetchers_, first, cursor_).spool_to(spool_);
  has_started_ = true;
}

bool Backlog::scan(Offset end, source::TimeScanner& times) {
  constexpr int kMessagesPerCall = 4096;
  start_if_there_is_room();
  if (!scanner_) return has_started_;
  formats::Message message;
  int left = kMessagesPerCall;
  for (; left > 0 && try_find_head(); --left) {
    scanner_->take_head(message);
    wanted_to_ = cursor_.next;
    if (const std::optional<EventTime> time = times.time_of(message)) {
      next_plan_.add(static_cast<std::uint64_t>(*message.offset), *time);
      oldest_in_next_plan_ = std::min(oldest_in_next_plan_, *time);
    }
  }
  has_failed_ = has_failed_ || scanner_->gap() != Gap::kNone;
  scanned_to_ = has_failed_ ? std::max(end, scanner_->read_to()) : scanner_->read_to();
  if (has_failed_ || scanner_->is_exhausted()) scanner_.reset();
  // The queue signals only when it has been empty, and nothing else would wake a scan that waits for room.
  if (left == 0 || !scanner_) eventfd_write(context_.wakeup, 1);
  return !scanner_ || scanned_to_ >= end || (scanner_->is_at_end() && cursor_.end == kUnbounded);
}

// The reader will meet the same trouble, and reports it once it has passed on the messages before it.
bool Backlog::try_find_head() {
  try {
    return scanner_->find_head();
  } catch (const Failure&) {
    has_failed_ = true;
    return false;
  }
}

std::optional<EventTime> Backlog::oldest_from(Offset offset, ProcessingTime now) {
  if (offset >= plan_end_) {
    if (offset >= scanned_to_ || (plan_began_ && now - *plan_began_ < kBacklogAge)) return std::nullopt;
    plan_ = std::exchange(next_plan_, empty_plan_).build();
    plan_end_ = scanned_to_;
    plan_began_ = now;
    oldest_in_plan_ = oldest_in_next_plan_ = kEndOfTime;
  }
  oldest_in_plan_ = plan_.take(static_cast<std::uint64_t>(offset)).value_or(oldest_in_plan_);
  const EventTime oldest = std::min(oldest_in_plan_, oldest_in_next_plan_);
  return has_failed_ || oldest == kEndOfTime ? kBeginningOfTime : oldest;
}

Offset Backlog::next_step() const {
  return static_cast<Offset>(std::min(plan_.next_position(), static_cast<std::uint64_t>(plan_end_)));
}

}  // namespace ep::kafka

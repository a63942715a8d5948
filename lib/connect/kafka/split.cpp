#include "connect/kafka/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ep::kafka {

Split::Split(const Context& context, Cursor& cursor, Offset end) : context_(context), cursor_(cursor) {
  context_.listener.set_caught_up(cursor_.split, false);
  start_over(end);
}

void Split::start_over(Offset end) {
  if (backlog_) end_backlog();
  end_ = backlog_end_ = cursor_.end == kUnbounded ? end : cursor_.end;
  const bool scans = context_.times != nullptr && cursor_.next < backlog_end_;
  const auto spool = scans ? std::make_shared<Spool>(context_.spool_file()) : nullptr;
  FetcherPool& fetchers = context_.fetchers;
  reader_.emplace(context_.reading, fetchers,
                  cursor_.next < end ? fetchers.ordinary() : fetchers.for_idle_partition(), cursor_, spool);
  if (scans) begin_backlog(spool);
}

void Split::restart() { reader_.emplace(context_.reading, context_.fetchers, reader_->fetcher(), cursor_); }

void Split::set_ends(Offset end, Offset backlog_end) {
  end_ = end;
  backlog_end_ = std::min(std::max(backlog_end_, backlog_end), end);
  if (backlog_ && !scan_to_ && backlog_->scanned_to() < end) scan_to_ = end;
}

bool Split::find_head(ProcessingTime now) {
  if (scan_to_ && !scan()) return false;
  if (!reader_->find_head()) {
    const bool has_more = reader_->read_to() < backlog_end_ && !reader_->is_at_end();
    if (backlog_ && reader_->read_to() >= backlog_->scanned_to() && !has_more) end_backlog();
    return false;
  }
  set_caught_up(false);
  awaited_since_.reset();
  if (reader_->head_offset() < next_promise_ || (backlog_ && promise(now))) return true;
  if (context_.times != nullptr && reader_->head_offset() < backlog_end_) {
    begin_backlog(nullptr);
    return false;
  }
  if (backlog_) end_backlog();
  return true;
}

void Split::begin_backlog(const std::shared_ptr<Spool>& spool) {
  backlog_.reset();  // A client has one position in a partition.
  backlog_ = std::make_unique<Backlog>(context_.reading, *context_.scanning_fetchers, cursor_,
                                       context_.empty_plan, spool);
  context_.times->restart();
  scan_to_ = end_;
  promised_ = kBeginningOfTime;
  if (context_.is_live) context_.listener.begin_backlog(cursor_.split);
}

void Split::end_backlog() {
  backlog_.reset();
  scan_to_.reset();
  next_promise_ = 0;
  if (context_.is_live) context_.listener.end_backlog(cursor_.split);
}

bool Split::scan() {
  // A gap or a refusal must show at once, however long the scan takes.
  reader_->find_head();
  next_promise_ = 0;
  const Offset before = backlog_->scanned_to();
  if (backlog_->scan(*scan_to_, *context_.times)) scan_to_.reset();
  if (backlog_->scanned_to() != before) awaited_since_.reset();
  if (scan_to_) return false;
  // What is not wanted need not be read again.
  if (!context_.is_live) cursor_.end = std::min(cursor_.end, backlog_->wanted_end());
  reader_->close_spool();
  return true;
}

// Returns false if the head is past the backlog.
bool Split::promise(ProcessingTime now) {
  const std::optional<EventTime> oldest = backlog_->oldest_from(reader_->head_offset(), now);
  if (!oldest) return false;
  next_promise_ = backlog_->next_step();
  if (*oldest == promised_) return true;
  // An older event has joined the backlog, so the earlier promises are taken back.
  if (*oldest < promised_) context_.listener.begin_backlog(cursor_.split);
  if (*oldest != kBeginningOfTime) context_.listener.promise(cursor_.split, *oldest);
  promised_ = *oldest;
  return true;
}

// A live source goes on without a partition whose backlog does not come, since its broker may be down for
// long. The partition still holds the watermark back.
bool Split::is_awaited(ProcessingTime now) {
  constexpr std::chrono::seconds kTimeout{3};
  if (cursor_.end != kUnbounded) return true;
  if (!scan_to_ && is_in_place() && (reader_->read_to() >= backlog_end_ || reader_->is_at_end())) {
    awaited_since_.reset();
    return false;
  }
  if (!awaited_since_) awaited_since_ = now;
  return now < *awaited_since_ + kTimeout;
}

void Split::update_caught_up(bool is_end_current) {
  set_caught_up(is_end_current && !backlog_ && is_in_place() && reader_->read_to() >= end_);
}

void Split::set_caught_up(bool caught_up) {
  if (std::exchange(caught_up_, caught_up) != caught_up)
    context_.listener.set_caught_up(cursor_.split, caught_up);
}

std::string Split::why_behind() const {
  if (reader_->is_at_end() && reader_->read_to() < end_) {
    return fmt::format("a transaction is open at offset {}", reader_->read_to());
  }
  if (scan_to_) return "its backlog is being scanned";
  if (backlog_ && promised_ != kBeginningOfTime)
    return "an event of that time is still to come in its backlog";
  return {};
}

}  // namespace ep::kafka

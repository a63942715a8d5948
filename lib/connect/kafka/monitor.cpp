#include "connect/kafka/monitor.hpp"

#include <algorithm>
#include <ranges>

#include "connect/io/clock.hpp"
#include "connect/kafka/backlog.hpp"

namespace ep::kafka {
namespace {

constexpr Duration kPause = std::chrono::milliseconds{200};
constexpr Duration kLongestPause = std::chrono::seconds{1};
constexpr std::chrono::seconds kOverdueAfter{1};
constexpr Duration kLongestSpellOfMoves = std::chrono::minutes{1};
constexpr int kRoundTimeoutMillis = 2000;

bool has_shrunk(const Offsets& before, const Offsets& after) {
  return std::ranges::any_of(before, [&](const auto& entry) { return after.at(entry.first) < entry.second; });
}

// How long producers may take to come back after an outage of that length. librdkafka's double their wait
// with every try, up to a limit.
Duration reconnect_time(Duration outage) {
  constexpr Duration kResendTime = std::chrono::seconds{2};
  return std::min<Duration>(2 * outage + kResendTime, kLongestReconnect);
}

}  // namespace

// A report is trusted until the next is due, and the lateness must cover that time with room to spare.
Monitor::Monitor(const Subscription& subscription, Partitions partitions, bool is_after_outage,
                 std::optional<Duration> lateness)
    : subscription_(subscription),
      partitions_(std::move(partitions)),
      is_live_(lateness),
      busy_pause_(lateness ? kPause : kLongestPause),
      quiet_pause_(lateness ? std::clamp(*lateness / 5, kPause, kLongestPause) : kLongestPause),
      pause_(busy_pause_),
      status_{.hold_until = is_after_outage ? io::now() + kLongestReconnect : ProcessingTime{}},
      confirmed_at_(io::now()),
      overdue_at_(confirmed_at_ + std::chrono::milliseconds{kRoundTimeoutMillis}),
      thread_([this] { run(); }) {}

Monitor::~Monitor() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  stop_.notify_one();
  thread_.join();
}

Monitor::Status Monitor::status(ProcessingTime now) const {
  const std::scoped_lock lock{mutex_};
  Status status = status_;
  status.is_current = status.latest && status.error == kNoError && now < status.latest->expires_at &&
                      status.latest->connection_failures == subscription_.client().connection_failures();
  status.is_outage = is_outage(now);
  if (status.is_outage) status.hold_until = std::max(status.hold_until, now + reconnect_time({}));
  return status;
}

Partitions Monitor::unreachable() const {
  const std::scoped_lock lock{mutex_};
  return unreachable_;
}

bool Monitor::is_outage(ProcessingTime now) const { return status_.error != kNoError || now > overdue_at_; }

void Monitor::run() {
  // A pattern needs the metadata of all topics, which is more work for the brokers.
  const Duration between_listings =
      std::chrono::milliseconds{subscription_.topics().has_pattern() ? 2800 : 1200};
  ProcessingTime listed_at;
  std::unique_lock lock{mutex_};
  while (!stop_.wait_for(lock, std::chrono::nanoseconds{pause_}, [&] { return stopping_; })) {
    // During an outage, partitions may have been added as well.
    const bool list_again = io::now() - listed_at > between_listings || status_.error != kNoError;
    if (list_again) listed_at = io::now();
    lock.unlock();
    auto report = std::make_shared<Report>();
    const Error error = ask(list_again, *report);
    lock.lock();
    if (error == kNoError) {
      accept(std::move(report));
    } else if (std::exchange(status_.error, error) == kNoError) {
      lock.unlock();
      Partitions unreachable = subscription_.find_unreachable();
      lock.lock();
      unreachable_ = std::move(unreachable);
    }
  }
}

Error Monitor::ask(bool list_again, Report& report) {
  pause_ = kPause;
  report.connection_failures = subscription_.client().connection_failures();
  report.asked_at = io::now();
  if (list_again) {
    Subscription::Leaders listed;
    if (const Error error = subscription_.try_list(kRoundTimeoutMillis, listed); error != kNoError)
      return error;
    // A broker that has just started may know of fewer for a moment.
    const auto partitions = std::views::keys(listed);
    if (!std::ranges::includes(partitions, partitions_)) return RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
    partitions_.assign(partitions.begin(), partitions.end());
    if (is_live_ && !std::ranges::includes(listed, leaders_)) wait_for_producers_to_move();
    leaders_ = std::move(listed);
  }
  // An idle source spares the brokers requests, and a busy one spares itself work.
  OffsetAnswer ends;
  const Error error = try_offsets(subscription_.client(), partitions_, kLatest, kRoundTimeoutMillis, ends,
                                  is_live_ && is_quiet_ ? SIZE_MAX : kPartitionsPerRequest);
  if (error == kNoError) {
    report.ends = std::move(ends.offsets);
    is_quiet_ = std::exchange(last_ends_, report.ends) == report.ends;
    pause_ = is_quiet_ ? quiet_pause_ : busy_pause_;
  }
  // This is long enough for the next round to take over, even on a slow link.
  const ProcessingTime now = io::now();
  report.expires_at = now + pause_ + kPause + std::min<Duration>(2 * (now - report.asked_at), 5 * kPause);
  return error;
}

// A producer may be slow to find a new leader, or be backing off from it since its restart, though we have
// met no outage. A reassignment can move leaders for hours, so time is let go on in between.
void Monitor::wait_for_producers_to_move() {
  const ProcessingTime now = io::now();
  if (now > moves_end_at_) moves_began_at_ = now;
  if (now - moves_began_at_ > kLongestSpellOfMoves) return;
  moves_end_at_ = now + kLongestReconnect;
  const std::scoped_lock lock{mutex_};
  status_.hold_until = std::max(status_.hold_until, moves_end_at_);
}

void Monitor::accept(std::shared_ptr<const Report> report) {
  const ProcessingTime now = io::now();
  if (is_outage(now)) {
    ++status_.interruptions;
    status_.hold_until = std::max(status_.hold_until, now + reconnect_time(now - confirmed_at_));
  }
  if (status_.latest && has_shrunk(status_.latest->ends, report->ends)) {
    ++status_.interruptions;
    reports_.clear();
    status_.older.reset();
  }
  while (!reports_.empty() && reports_.front()->asked_at + kBacklogAge <= report->asked_at) {
    status_.older = std::move(reports_.front());
    reports_.pop_front();
  }
  reports_.push_back(report);
  confirmed_at_ = now;
  overdue_at_ = report->expires_at + kOverdueAfter;
  status_.latest = std::move(report);
  status_.error = kNoError;
  unreachable_.clear();
}

}  // namespace ep::kafka

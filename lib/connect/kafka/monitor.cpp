#include "connect/kafka/monitor.hpp"

#include "connect/io/clock.hpp"

namespace ep::kafka {
namespace {

constexpr std::chrono::milliseconds kPause{200};
constexpr int kTimeoutMillis = 2000;
constexpr unsigned kRoundsPerCount = 5;

}  // namespace

Monitor::Monitor(const Topic& topic, PartitionChoice choice, Partition count)
    : topic_(topic), choice_(std::move(choice)), count_(count), thread_([this] { run(); }) {}

Monitor::~Monitor() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  stop_.notify_one();
  thread_.join();
}

std::shared_ptr<const Monitor::Report> Monitor::fresh_report(ProcessingTime now) const {
  const std::scoped_lock lock{mutex_};
  const bool is_fresh = report_ && now < report_->expires_at &&
                        report_->connection_failures == topic_.client().connection_failures();
  return is_fresh ? report_ : nullptr;
}

Error Monitor::error() const {
  const std::scoped_lock lock{mutex_};
  return error_;
}

void Monitor::run() {
  std::unique_lock lock{mutex_};
  for (unsigned round = 1; !stop_.wait_for(lock, kPause, [&] { return stopping_; }); ++round) {
    // During an outage, partitions may have been added as well.
    const bool count_again = round % kRoundsPerCount == 0 || error_ != kNoError;
    lock.unlock();
    auto report = std::make_shared<Report>();
    const Error error = ask(count_again, *report);
    lock.lock();
    error_ = error;
    report_ = error == kNoError ? std::move(report) : nullptr;
  }
}

Error Monitor::ask(bool count_again, Report& report) {
  report.connection_failures = topic_.client().connection_failures();
  report.asked_at = io::now();
  Error error = kNoError;
  Partition count = count_;
  if (count_again) error = topic_.try_count_partitions(kTimeoutMillis, count);
  count_ = std::max(count_, count);  // A broker that has just started may know of fewer.
  if (error == kNoError) {
    error = topic_.try_offsets(choice_.among(count_), kLatest, kTimeoutMillis, report.ends);
  }
  // Long enough for the next round to take over, even on a slow link.
  const ProcessingTime now = io::now();
  report.expires_at = now + 2 * kPause + std::min<Duration>(2 * (now - report.asked_at), 5 * kPause);
  return error;
}

}  // namespace ep::kafka

#include "connect/kafka/fetcher_pool.hpp"

#include "connect/io/clock.hpp"
#include "core/base/size.hpp"

namespace ep::kafka {
namespace {

// A new message ends the wait at once. But a partition whose queue was full was left out of the fetch, and
// has to sit the wait out.
constexpr std::chrono::milliseconds kShortFetchWait{100};
constexpr std::chrono::milliseconds kLongFetchWait{500};

constexpr std::size_t kWidePlaces = kManyPartitions / 2;

}  // namespace

FetcherPool::FetcherPool(const Config& config, std::size_t partitions, bool has_quiet, const Warn& warn)
    : ordinary_(config, partitions, kShortFetchWait, warn) {
  // Its queues hold two fetches, so that one need not sit out a wait while the other is being read.
  if (partitions > kManyPartitions)
    all_.push_back(&wide_.emplace(config, kWidePlaces / 2, kShortFetchWait, warn));
  if (has_quiet) all_.push_back(&quiet_.emplace(config, partitions, kLongFetchWait, warn));
}

Fetcher& FetcherPool::choose(Fetcher& present, const Traffic& traffic) {
  constexpr std::chrono::seconds kQuietAfter{2};
  constexpr Prefetch kLongBurst{.messages = 5000, .bytes = kMiB};
  if (quiet_ && &present == &*quiet_)
    return traffic.since_end.reaches(present.prefetch()) ? ordinary_ : present;
  if (quiet_ && traffic.at_end_since && io::now() - *traffic.at_end_since > kQuietAfter) return *quiet_;
  if (!wide_) return present;
  if (wide_->queue_count() < kWidePlaces) return traffic.since_end.reaches(kLongBurst) ? *wide_ : present;
  return traffic.at_end_since ? ordinary_ : present;
}

void FetcherPool::find_leaders() {
  for (Fetcher* fetcher : all_) fetcher->find_leaders();
}

void FetcherPool::connect(std::span<const Partition> partitions) {
  for (Fetcher* fetcher : all_) fetcher->connect(partitions);
}

void FetcherPool::serve() {
  for (Fetcher* fetcher : all_) fetcher->client().serve();
}

std::uint64_t FetcherPool::refreshes() const {
  std::uint64_t count = 0;
  for (Fetcher* fetcher : all_) count += fetcher->client().refreshes();
  return count;
}

}  // namespace ep::kafka

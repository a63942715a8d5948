// librdkafka's limits hold for a whole client, so a partition moves to the client that suits its traffic:
// - The ordinary one gives each partition an equal share of memory.
// - Among many partitions those shares would starve one that has much of the data. The wide one has large
//   shares for a few.
// - The quiet one lets the brokers hold its fetches for long, and so sends few requests for idle partitions.
#pragma once

#include <optional>
#include <vector>

#include "connect/kafka/fetcher.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

// What a partition has brought lately.
struct Traffic {
  Prefetch since_end;  // Since it was last at its end.
  std::optional<ProcessingTime> at_end_since;
};

class FetcherPool {
 public:
  FetcherPool(const Config& config, std::size_t partitions, bool has_quiet, const Warn& warn);
  FetcherPool(const FetcherPool&) = delete;

  Fetcher& ordinary() { return ordinary_; }
  Fetcher& for_idle_partition() { return quiet_ ? *quiet_ : ordinary_; }
  // Where a partition that `present` has fetched so far should go on.
  Fetcher& choose(Fetcher& present, const Traffic& traffic);
  // Among many partitions, it is one that leaves the ordinary fetcher's leaders unknown.
  Client& client_for_requests() { return (wide_ ? *wide_ : ordinary_).client(); }

  // These go to every fetcher, or to its client.
  void find_leaders();
  void connect(std::span<const Partition> partitions);
  void serve();
  std::uint64_t refreshes() const;

 private:
  Fetcher ordinary_;
  std::optional<Fetcher> wide_;
  std::optional<Fetcher> quiet_;
  std::vector<Fetcher*> all_{&ordinary_};
};

}  // namespace ep::kafka

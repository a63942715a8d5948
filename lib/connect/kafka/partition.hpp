// The name of a partition.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace ep::kafka {

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const Partition&) const = default;
};

using Offset = std::int64_t;
using Offsets = std::map<Partition, Offset>;
using Partitions = std::vector<Partition>;  // In order.

Partitions partitions_of(const Offsets& offsets);

// "topic orders, partition 3"
std::string describe(const Partition& partition);
// "topic orders, partitions 1, 4; topic refunds, partition 0". A long list is cut short.
std::string describe(std::span<const Partition> partitions);

}  // namespace ep::kafka

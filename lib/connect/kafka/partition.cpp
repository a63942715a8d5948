#include "connect/kafka/partition.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ep::kafka {

Partitions partitions_of(const Offsets& offsets) {
  Partitions partitions;
  for (const auto& entry : offsets) partitions.push_back(entry.first);
  return partitions;
}

std::string describe(const Partition& partition) { return describe({&partition, 1}); }

std::string describe(std::span<const Partition> partitions) {
  constexpr std::size_t kMaxListed = 10;
  std::string text;
  for (std::size_t i = 0; i < std::min(partitions.size(), kMaxListed); ++i) {
    const auto& [topic, number] = partitions[i];
    if (i > 0 && partitions[i - 1].topic == topic) {
      text += fmt::format(", {}", number);
      continue;
    }
    const bool has_more = i + 1 < partitions.size() && partitions[i + 1].topic == topic;
    text += fmt::format("{}topic {}, partition{} {}", i > 0 ? "; " : "", topic, has_more ? "s" : "", number);
  }
  return partitions.size() > kMaxListed ? fmt::format("{} and {} more", text, partitions.size() - kMaxListed)
                                        : text;
}

}  // namespace ep::kafka

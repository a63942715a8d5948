#include "connect/source/input_file.hpp"

#include <fmt/format.h>

namespace ep::source {

std::optional<std::string> InputFile::name_of(SplitId split) const {
  if (split == split_) return name_;
  const std::optional<std::int64_t> number = partitions_.number_of(split);
  return number ? std::optional{fmt::format("{}, partition {}", name_, *number)} : std::nullopt;
}

Partitions::Partition& InputFile::partition_of(const formats::Message& message) {
  Partitions::Partition& partition = partitions_.of(message);
  if (!partition.split) give_split(partition);
  return partition;
}

// Partitions take over from the split of the file as a whole.
void InputFile::give_split(Partitions::Partition& partition) {
  partition.split = listener().add_split();
  listener().finish_split(split_);
}

void InputFile::set_caught_up(bool caught_up) {
  caught_up_ = caught_up;
  for_each_split([&](SplitId split) { listener().set_caught_up(split, caught_up); });
}

void InputFile::finish() {
  for_each_split([&](SplitId split) { listener().finish_split(split); });
  finished_ = true;
  description_ = description();
  partitions_ = {};
}

}  // namespace ep::source

#include "connect/source/input_file.hpp"

#include <fmt/format.h>

#include "connect/io/clock.hpp"
#include "core/base/text.hpp"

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

// A writer that buffers its output stops in the middle of a line, and holds more. But so does one that has
// crashed, and that is just what an absence may be there to show.
void InputFile::note_read_to_end(ProcessingTime written_at) {
  constexpr Duration kTimeToFinishLine = std::chrono::minutes{5};
  const std::string_view unread = reader() != nullptr ? reader()->input().bytes() : "";
  if (trim(unread.substr(unread.rfind('\n') + 1)).empty()) {
    rest_due_.reset();
  } else if (!awaits_rest()) {
    rest_due_ = {messages_, std::min(written_at, io::now()) + kTimeToFinishLine};
  }
  if (!awaits_rest() || is_wait_for_rest_over()) set_caught_up(true);
}

bool InputFile::is_wait_for_rest_over() const {
  return !caught_up_ && awaits_rest() && io::now() >= rest_due_->time;
}

void InputFile::finish() {
  for_each_split([&](SplitId split) { listener().finish_split(split); });
  finished_ = true;
  description_ = description();
  partitions_ = {};
}

}  // namespace ep::source

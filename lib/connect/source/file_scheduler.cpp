#include "connect/source/file_scheduler.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace ep::source {
namespace {

// Files that overlap in time are read side by side, up to this many. A compressed one counts as several.
constexpr std::size_t kMostOpen = 200;
constexpr std::size_t kWeightOfCompressed = 8;

std::size_t most_open() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::min<rlim_t>(limit.rlim_cur / 2, kMostOpen)
                                                 : kMostOpen;
}

}  // namespace

FileScheduler::FileScheduler(const Files& files) : files_(files), most_open_weight_(most_open()) {}

void FileScheduler::add(std::size_t file) {
  const InputFile& input = *files_[file];
  const formats::FileReader* reader = input.reader();
  const Entry entry{
      .time = input.descriptor() < 0 ? input.time() : kBeginningOfTime,
      .turn = takes_turns_ ? files_.size() + ++turns_ : file,
      .file = file,
      .weight = reader == nullptr || reader->input().wrapping().empty() ? 1 : kWeightOfCompressed};
  if (!input.is_open()) return unopened_.push(entry);
  open_.push(entry);
  open_weight_ += entry.weight;
}

void FileScheduler::wake() {
  std::erase_if(sleeping_, [&](std::size_t file) {
    const bool is_awake = files_[file]->poll();
    if (is_awake) add(file);
    return is_awake;
  });
}

std::optional<std::size_t> FileScheduler::take() {
  if (!unopened_.empty() &&
      (open_.empty() || (open_.top() < unopened_.top() && open_weight_ < most_open_weight_))) {
    const std::size_t file = unopened_.top().file;
    unopened_.pop();
    files_[file]->open();
    return file;
  }
  if (open_.empty()) return std::nullopt;
  const Entry entry = open_.top();
  open_.pop();
  open_weight_ -= entry.weight;
  return entry.file;
}

}  // namespace ep::source

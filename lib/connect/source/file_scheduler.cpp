#include "connect/source/file_scheduler.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace ep::source {
namespace {

// Files that overlap in time are read side by side, up to this many. A compressed one counts as several.
constexpr std::size_t kMostOpen = 200;
constexpr std::size_t kWeightOfCompressed = 8;
constexpr std::size_t kMostInOrder = 8;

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
  (input.is_open() ? open_ : unopened_).insert(entry);
  if (input.is_open()) open_weight_ += entry.weight;
}

void FileScheduler::wake() {
  std::erase_if(sleeping_, [&](std::size_t file) {
    const bool is_awake = files_[file]->poll();
    if (is_awake) add(file);
    return is_awake;
  });
}

// Events of one time are to come in the order in which their files are named, as an order and its shipment of
// the same day must. But a file that ends where the other begins is the older part of one log.
bool FileScheduler::must_precede(std::size_t first, std::size_t second) const {
  const InputFile& one = *files_[first];
  const InputFile& other = *files_[second];
  const bool is_sequel = one.messages_read() == 0 && other.newest_before(UINT64_MAX) <= one.time() &&
                         (other.messages_read() > 0 || other.time() < one.time());
  return !is_sequel && one.time() <= other.newest_before(other.messages_read() + kMessagesPerTurn);
}

// Each file has to stay ahead of the next, so with many the tools downstream would hold much of the input.
std::size_t FileScheduler::first_to_read(std::size_t wanted) const {
  if (files_.size() > kMostInOrder) return wanted;
  const auto is_ready = [&](std::size_t file) {
    return std::ranges::count(open_, file, &Entry::file) + std::ranges::count(unopened_, file, &Entry::file) >
           0;
  };
  for (std::size_t file = 0; file < wanted; ++file) {
    if (files_[file]->time() != kBeginningOfTime && is_ready(file) && must_precede(file, wanted))
      return first_to_read(file);
  }
  return wanted;
}

std::optional<std::size_t> FileScheduler::take() {
  if (open_.empty() && unopened_.empty()) return std::nullopt;
  const bool opens = open_.empty() || (!unopened_.empty() && *unopened_.begin() < *open_.begin() &&
                                       open_weight_ < most_open_weight_);
  const std::size_t file = first_to_read((opens ? unopened_ : open_).begin()->file);
  const bool is_open = files_[file]->is_open();
  std::set<Entry>& entries = is_open ? open_ : unopened_;
  const auto entry = std::ranges::find(entries, file, &Entry::file);
  if (is_open) open_weight_ -= entry->weight;
  entries.erase(entry);
  if (!is_open) files_[file]->open();
  return file;
}

}  // namespace ep::source

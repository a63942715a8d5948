#include "connect/source/file_scheduler.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "connect/source/input_paths.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

// Files that overlap in time are read side by side, up to this many. A compressed one counts as several.
constexpr std::size_t kMostOpen = 200;
constexpr std::size_t kWeightOfCompressed = 8;
// Each file stays ahead of the next, and the tools downstream hold the difference. Past these limits, the
// order of ties gives way.
constexpr std::size_t kMostInOrder = 8;
constexpr std::uint64_t kMostMessagesAhead = 1 << 17;

// Whether `file` has nothing newer than the first event of `next`, as with the files of two months.
bool ends_where_begins(const InputFile& file, const InputFile& next) {
  constexpr std::uint64_t kAll = UINT64_MAX / 2;
  const bool begins_earlier = file.messages_read() > 0 || file.time() < next.time();
  return next.messages_read() == 0 && begins_earlier &&
         file.count_before(next.time() + Duration{1}, kAll) == kAll;
}

// The same for app.log, app.log.2.gz and app-2026-01-01.log.
std::string letters_of(std::string_view path) {
  std::string letters{without_compression(path)};
  std::erase_if(letters, [](char c) { return is_digit(c) || c == '.' || c == '-' || c == '_'; });
  return letters;
}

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
  const EventTime time = input.descriptor() < 0 ? input.time() : kBeginningOfTime;
  const bool has_time = time != kBeginningOfTime;
  const Entry entry{
      .time = time,
      .is_unread = has_time && input.messages_read() == 0,
      .turn = takes_turns_ && !has_time ? files_.size() + ++turns_ : file,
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

// The parts of one log follow each other in time, however their names sort.
bool FileScheduler::goes_first(std::size_t earlier, std::size_t later) const {
  const bool is_ready = std::ranges::count(open_, earlier, &Entry::file) > 0 ||
                        std::ranges::count(unopened_, earlier, &Entry::file) > 0;
  const bool is_prescanned = files_[earlier]->time() != kBeginningOfTime;
  return is_ready && is_prescanned &&
         letters_of(files_[earlier]->path()) != letters_of(files_[later]->path());
}

// The turn goes to an earlier file, if this one has to wait for that.
FileScheduler::Turn FileScheduler::turn_for(std::size_t file, std::uint64_t most) const {
  Turn turn{file, most};
  for (std::size_t earlier = 0; earlier < file; ++earlier) {
    if (!goes_first(earlier, file)) continue;
    const std::uint64_t free = files_[file]->count_before(files_[earlier]->time(), turn.messages);
    if (free == turn.messages || ends_where_begins(*files_[file], *files_[earlier])) continue;
    turn.messages = free;
    if (turn.messages == 0) return turn_for(earlier, most);
  }
  return turn;
}

std::optional<FileScheduler::Turn> FileScheduler::take(std::uint64_t most) {
  if (open_.empty() && unopened_.empty()) return std::nullopt;
  while (!open_.empty() && files_[open_.begin()->file]->look_ahead()) {
    const Entry scanned = open_.extract(open_.begin()).value();
    open_weight_ -= scanned.weight;
    add(scanned.file);
  }
  const bool opens = open_.empty() || (!unopened_.empty() && *unopened_.begin() < *open_.begin() &&
                                       open_weight_ < most_open_weight_);
  const Entry behind = *(opens ? unopened_ : open_).begin();
  while (!read_ahead_.empty() && read_ahead_.begin()->first <= behind.time)
    messages_ahead_ -= read_ahead_.extract(read_ahead_.begin()).mapped();
  const bool keeps_order = files_.size() <= kMostInOrder && messages_ahead_ < kMostMessagesAhead;
  const Turn turn = keeps_order ? turn_for(behind.file, most) : Turn{behind.file, most};
  InputFile& file = *files_[turn.file];
  if (turn.file != behind.file) note_read_ahead(file.time(), turn.messages);

  std::set<Entry>& entries = file.is_open() ? open_ : unopened_;
  const auto entry = std::ranges::find(entries, turn.file, &Entry::file);
  if (file.is_open()) open_weight_ -= entry->weight;
  entries.erase(entry);
  if (!file.is_open()) file.open();
  return turn;
}

void FileScheduler::note_read_ahead(EventTime time, std::uint64_t messages) {
  read_ahead_[time] += messages;
  messages_ahead_ += messages;
}

void FileScheduler::save(StateWriter& out) const {
  out.number(read_ahead_.size());
  for (const auto& [time, messages] : read_ahead_) {
    out.time(time);
    out.number(messages);
  }
}

void FileScheduler::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const EventTime time = in.time();
    note_read_ahead(time, in.number());
  }
}

}  // namespace ep::source

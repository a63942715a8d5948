#include "connect/source/rotating_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::source {
namespace {

constexpr std::size_t kMostRemembered = 32;
// A writer may keep a rotated file open for any length of time, so these stay open for as long as they exist.
constexpr std::size_t kMostOldGenerations = 4;
// An old generation that is deleted, or ends in an incomplete line, is closed when it has been quiet this
// long.
constexpr Duration kQuietBeforeClosing = std::chrono::seconds{10};

bool begins_like(const FileSample& file, const FileSample& copy) {
  return !copy.head.empty() && file.head.starts_with(copy.head);
}

// The head of a compressed file cannot be judged until it has been written.
bool is_being_compressed(const FileSample& file) {
  if (!file.is_compressed || file.head.size() == FileSample::kHeadSize) return false;
  if (io::now().time_since_epoch() - file.status.modified < std::chrono::seconds{1}) return true;
  const std::optional<FileSample> plain =
      FileSample::at(std::filesystem::path{file.file.name()}.replace_extension());
  return plain && plain->head.size() > file.head.size() && plain->head.starts_with(file.head);
}

}  // namespace

RotatingLog::RotatingLog(const std::string& path, const std::string& name, const InputFile::Context& context,
                         Registry& registry)
    : path_(path), name_(name), context_(context), registry_(registry) {
  registry.logs.push_back(this);
}

void RotatingLog::begin() {
  if (path_ == "-") {
    io::File file = io::File::open_input(path_);
    const std::uint64_t position = std::min(file.position(), file.size());
    if (file.size() > 0) generations_.push_back(open(std::move(file), position));
    return;
  }
  if (std::optional<FileSample> sample = FileSample::at(path_)) {
    named_ = sample->status;
    written_at_ = sample->status.modified;
    if (sample->status.size > 0) generations_.push_back(open(std::move(sample->file)));
  }
  // Compressing an old file may give it a new time, and then only its content shows that it is old.
  const std::vector<std::string> paths = rotated_files().list({});
  for (const std::string& path : std::span{paths}.last(std::min(paths.size(), kMostRemembered))) {
    try {
      const std::optional<FileSample> old = FileSample::at(path);
      if (old && !old->head.empty()) remember(FileIdentity::of(old->status.inode, old->head));
      if (old && !named_) written_at_ = old->status.modified;
    } catch (const Failure&) {
      // Ignored: the user has not asked for this file, and need not be allowed to read it.
    }
  }
}

std::unique_ptr<Generation> RotatingLog::open(io::File file, std::uint64_t begin) const {
  formats::ReadOptions options = context_.reading;
  options.earlier_table = generations_.empty() ? last_table_ : generations_.back()->last_table();
  return std::make_unique<Generation>(std::move(file), begin, name_, std::move(options));
}

std::unique_ptr<Generation> RotatingLog::open_at(io::File file, const Generation::Position& position,
                                                 bool is_closed) const {
  std::unique_ptr<Generation> generation = open(std::move(file), position.extent.begin);
  if (is_closed) generation->close();
  StateReader reader{position.reader};
  generation->seek(reader);
  return generation;
}

bool RotatingLog::refresh(bool was_away) {
  was_rotated_ = false;
  bool has_news = false;
  std::optional<FileIdentity> before = std::exchange(identity_at_checkpoint_, std::nullopt);
  if (!before && !generations_.empty()) before = generations_.back()->identity();
  for (std::unique_ptr<Generation>& generation : generations_) {
    has_news = generation->refresh() || has_news;
    if (generation->is_overwritten()) recover(generation, was_away);
  }
  const std::optional<FileStatus> named = FileStatus::at(path_ == "-" ? "/dev/stdin" : path_);
  if (named && is_open(named->inode)) {
    named_ = named;
    if (was_away && before && !before->is_distinctive() && named->modified != written_at_)
      find_unseen_copies(*before);
  } else if (named != named_ || was_rotated_ || (was_away && !named)) {
    find_new_generations(was_away);
  }
  if (named_) written_at_ = named_->modified;
  return close_old_generations() || has_news || was_rotated_;
}

bool RotatingLog::has_rotated_name() const {
  return looks_rotated(std::filesystem::path{path_}.filename().native());
}

bool RotatingLog::is_open(std::uint64_t inode) const {
  return std::ranges::any_of(generations_, [&](const std::unique_ptr<Generation>& generation) {
    return generation->status().inode == inode && !generation->is_closed();
  });
}

// After `copytruncate`, the rest of the generation is in the copy.
void RotatingLog::recover(std::unique_ptr<Generation>& generation, bool was_away) {
  was_rotated_ = true;
  registry_.directories.clear();
  if (std::unique_ptr<Generation> copy = reopen(generation->position(), false)) {
    generation = std::move(copy);
    return;
  }
  if (io::stop_requested()) return;
  if (generation->unread() > 0) {
    context_.listener->report_missing(
        fmt::format("{} was truncated, and no copy has the events in its last {}", name_,
                    format_size(generation->unread())));
  } else if (was_away) {
    context_.listener->report_missing(fmt::format(
        "{} was truncated while the source was busy, and no copy has the events that it gained meanwhile",
        name_));
  } else {
    context_.listener->warn(fmt::format("{} was truncated; reading it from the start", name_));
  }
  generation->close();
}

// Returns null if no file goes as far as `position`.
std::unique_ptr<Generation> RotatingLog::reopen(const Generation::Position& position, bool may_be_log) {
  std::optional<FileSample> found = rotated_files().find(position, may_be_log);
  if (!found) return nullptr;
  const std::string path = found->file.name();
  const std::optional<FileStatus> named = FileStatus::at(path_);
  const bool is_log = named && named->inode == found->status.inode;
  const bool is_copy = !is_log && found->status.inode != position.identity.inode;
  const bool is_compressed = !is_log && found->is_compressed;
  const bool is_short = !is_compressed && found->status.size < position.extent.end;
  std::unique_ptr<Generation> generation;
  try {
    generation = open_at(std::move(found->file), position, is_copy || is_compressed);
  } catch (const Failure&) {
    // The copy ends before the position. It must not be taken for a file that is new.
    remember(FileIdentity::of(found->status.inode, found->head));
    return nullptr;
  }
  if (is_short && position.has_unread) {
    context_.listener->report_missing(
        fmt::format("{} lacks the events that {} gained between being copied and being "
                    "truncated",
                    path, name_));
  }
  return generation;
}

// A log that held no more than its header looks just the same after it has been copied and truncated, or
// made anew with its old inode.
void RotatingLog::find_unseen_copies(const FileIdentity& before) {
  const std::optional<FileSample> log = FileSample::at(path_);
  if (!log || generations_.back()->status().inode != log->status.inode) return;
  for (const std::string& path : rotated_files().list(written_at_)) {
    std::optional<FileSample> sample = FileSample::at(path);
    if (!sample || !before.is_start_of(*sample) || begins_like(*log, *sample) ||
        is_read_already(*sample, true))
      continue;
    std::unique_ptr<Generation> copy = open(std::move(sample->file));
    copy->close();
    generations_.insert(generations_.end() - 1, std::move(copy));
    was_rotated_ = true;
  }
}

// rsync(1) updates a file by putting a longer copy in its place. Returns whether `copy` is one, and has taken
// over. Without times, a few lines that are the same may well be new events.
bool RotatingLog::go_on_in(FileSample& copy, std::unique_ptr<Generation>& generation) {
  if (!generation->status().is_deleted || generation->is_closed()) return false;
  const Generation::Position position = generation->position();
  const bool is_telling = position.identity.is_distinctive() || !registry_.events_lack_time();
  if (!is_telling || !position.is_intact_in(copy.file)) return false;
  generation = open_at(std::move(copy.file), position);
  was_rotated_ = true;
  return true;
}

// If the log was rotated at its origin, the longer copy has a rotated name, and comes after the new log.
bool RotatingLog::go_on_in_rotated_copy(std::unique_ptr<Generation>& generation) {
  if (!generation->status().is_deleted || path_ == "-") return false;
  registry_.directories.clear();
  const Generation::Position position = generation->position();
  std::optional<FileSample> copy = rotated_files().find(position, false);
  return copy && copy->status.size > position.extent.end && !is_read_already(*copy, false) &&
         go_on_in(*copy, generation);
}

// The path names another file than before. Others may have had the name in between.
void RotatingLog::find_new_generations(bool was_away) {
  registry_.directories.clear();
  std::optional<FileSample> newest = FileSample::at(path_ == "-" ? "/dev/stdin" : path_);
  if (newest && is_being_compressed(*newest)) return;
  named_ = newest ? std::optional{newest->status} : std::nullopt;

  for (const std::string& path :
       path_ == "-" ? std::vector<std::string>{} : rotated_files().list(written_at_)) {
    std::optional<FileSample> sample = FileSample::at(path);
    // `copytruncate` may have made its copy, and be about to truncate.
    if (!sample || sample->status.size == 0 || (newest && begins_like(*newest, *sample))) continue;
    if (is_read_already(*sample, true)) {
      if (was_away && !generations_.empty() && generations_.back()->identity().matches(*sample))
        report_gap(path);
      continue;
    }
    generations_.push_back(open(std::move(sample->file)));
    if (sample->is_compressed) generations_.back()->close();
    was_rotated_ = true;
  }

  if (!newest || newest->status.size == 0) return;
  if (!generations_.empty() && go_on_in(*newest, generations_.back())) return;
  const auto will_read_it = [&](const RotatingLog* log) { return log->is_rotating_into(path_, *newest); };
  if (has_rotated_name() && std::ranges::any_of(registry_.logs, will_read_it)) return;
  if (is_read_already(*newest, has_rotated_name())) {
    if (!knows(*newest, true)) remember(FileIdentity::of(newest->status.inode, newest->head));
    return;
  }
  // An editor such as `sed -i` leaves a new file with many of the old lines.
  if (!generations_.empty() && generations_.back()->status().is_deleted &&
      !generations_.back()->is_closed() && path_ != "-" && rotated_files().list({}).empty()) {
    context_.listener->warn(fmt::format("{} was replaced; reading it from the start", name_));
  }
  generations_.push_back(open(std::move(newest->file)));
  was_rotated_ = true;
}

// Whether `copy`, which is at `path`, was made of this log, which may not have noticed yet.
bool RotatingLog::is_rotating_into(const std::string& path, const FileSample& copy) const {
  if (!is_rotated_name(path, path_)) return false;
  const auto is_original = [&](const auto& generation) { return generation->identity().is_start_of(copy); };
  if (std::ranges::any_of(generations_, is_original)) return true;
  const std::optional<FileSample> log = FileSample::at(path_);
  return log && begins_like(*log, copy);
}

void RotatingLog::report_gap(const std::string& rotated) {
  const auto is_older = [&](const std::string& path) {
    const std::optional<FileSample> sample = FileSample::at(path);
    return sample && knows(*sample, false);
  };
  const std::optional<std::string> gap = rotated_files().find_gap_after(rotated, is_older);
  if (!gap) return;
  context_.listener->report_missing(
      fmt::format("{} was rotated more than once, and the events of {} were deleted unread", name_, *gap));
}

bool RotatingLog::knows(const FileSample& sample, bool only_same_file) const {
  const auto fits = [&](const FileIdentity& identity) {
    return only_same_file ? identity.is_same_file(sample) : identity.matches(sample);
  };
  return std::ranges::any_of(past_, fits) || std::ranges::any_of(generations_, [&](const auto& generation) {
           return fits(generation->identity());
         });
}

// A new log may well begin as its predecessor did, and have its inode too, so it is known only if it was
// renamed from another followed path.
bool RotatingLog::is_read_already(const FileSample& sample, bool may_be_copy) const {
  return std::ranges::any_of(registry_.logs, [&](const RotatingLog* log) {
    return may_be_copy ? log->knows(sample, false) : log != this && log->knows(sample, true);
  });
}

void RotatingLog::remember(const FileIdentity& identity) {
  if (past_.size() == kMostRemembered) past_.pop_front();
  past_.push_back(identity);
}

void RotatingLog::remove(std::size_t index) {
  remember(generations_[index]->identity());
  last_table_ = generations_[index]->last_table();
  generations_.erase(generations_.begin() + static_cast<std::ptrdiff_t>(index));
}

// Returns whether it has closed any.
bool RotatingLog::close_old_generations() {
  bool has_closed = false;
  for (std::size_t i = 0; i < generations_.size(); ++i) {
    Generation& generation = *generations_[i];
    const std::size_t newer = generations_.size() - 1 - i;
    const bool is_deleted = generation.status().is_deleted;
    const bool is_done = newer > 0
                             ? is_deleted || newer > kMostOldGenerations || generation.has_partial_record()
                             : is_deleted && !named_ && path_ != "-";
    if (generation.is_closed() || !is_done || io::now() - generation.grown_at() < kQuietBeforeClosing)
      continue;
    if (!go_on_in_rotated_copy(generations_[i])) generation.close();
    has_closed = true;
  }
  return has_closed;
}

}  // namespace ep::source

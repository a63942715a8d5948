// How a FileFeed finds its files, and begins or resumes them. file_feed.cpp reads them.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/source/file_feed.hpp"
#include "connect/source/finite_file.hpp"
#include "connect/source/first_times.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {

FileFeed::FileFeed(FileOptions files, const Options& options, EventMaker& maker)
    : wanted_(std::move(files)), options_(options), maker_(maker) {
  const std::vector<std::string> paths = list_paths();
  const Lateness::Kind lateness = options.timing.lateness.kind;
  context_ = {.reading = options.events.reading,
              .follow = wanted_.follow,
              .checkpoints = wanted_.checkpoint_directory.has_value(),
              .has_several = paths.size() > 1,
              .has_lateness = lateness == Lateness::Kind::kDuration ||
                              (wanted_.follow && lateness != Lateness::Kind::kAll)};
  if (wanted_.follow) followed_.emplace(maker).scans_saved_streams = options.retimes_streams();
  has_directory_ = paths != wanted_.arguments;
  for (const std::string& path : paths) add_file(path);
  reads_pipes_in_order_ = has_pipe_ && !context_.has_lateness && !wanted_.follow;
}

std::vector<std::string> FileFeed::list_paths() const {
  return expand_directories(wanted_.arguments, wanted_.checkpoint_directory.value_or(""));
}

std::vector<std::string> FileFeed::paths() const {
  std::vector<std::string> paths;
  paths.reserve(files_.size());
  for (const std::unique_ptr<InputFile>& file : files_) paths.push_back(file->path());
  return paths;
}

void FileFeed::add_file(const std::string& path) {
  const bool is_pipe = io::can_be_read_only_once(path);
  has_pipe_ = has_pipe_ || is_pipe;
  if (wanted_.follow && !is_pipe) {
    const bool is_named = !has_directory_ || std::ranges::count(wanted_.arguments, path) > 0;
    files_.push_back(std::make_unique<FollowedFile>(path, is_named, context_, *followed_));
  } else {
    files_.push_back(std::make_unique<FiniteFile>(path, context_));
  }
  announced_.push_back(false);
}

void FileFeed::measure() {
  if (files_.empty() && !wanted_.follow) {
    throw Failure{fmt::format("there is no file in {}", printable(wanted_.arguments.front()))};
  }
  for (const std::unique_ptr<InputFile>& file : files_) file->measure();
}

void FileFeed::open(FeedListener& listener, StateReader* position) {
  context_.listener = &listener;
  if (followed_) followed_->registry.directories.clear();
  try {
    position != nullptr ? restore(*position) : begin();
    if (!io::stop_requested()) start();
  } catch (const Failure&) {
    // Files seem to end when a stop is requested.
    if (!io::stop_requested()) throw;
  }
}

void FileFeed::begin() {
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (io::stop_requested()) return;
    file->begin();
    if (wanted_.prescan) file->survey([&](formats::FileReader& reader) { maker_.survey(reader); });
    if (auto* followed = dynamic_cast<FollowedFile*>(file.get()); followed != nullptr && wanted_.from_end) {
      followed->skip_to_end();
    }
  }
  if (wanted_.prescan) settle_first_times(files_, maker_, *context_.listener);
  if (wanted_.prescan && !wanted_.follow && options_.timing.lateness.kind != Lateness::Kind::kAll) prescan();
}

void FileFeed::prescan() {
  constexpr std::size_t kPlanSteps = 8192;  // Of all files together, but each gets a few.
  constexpr std::size_t kLeastPlanSteps = 8;
  std::uint64_t before = 0;
  const PrescanOptions prescan{
      // With a lateness, times only tell which of several files is behind.
      .for_times = !has_pipe_ && (!context_.has_lateness || files_.size() > 1),
      .for_partitions = context_.has_lateness,
      .in_saved_streams = options_.retimes_streams(),
      .most_steps = std::max(kPlanSteps / files_.size(), kLeastPlanSteps),
      .reading = context_.reading,
      .on_progress =
          [&](std::uint64_t bytes) {
            prescanned_ = before + bytes;
            context_.listener->still_opening();
          },
  };
  ThreadPool pool{options_.prescan_threads};
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (io::stop_requested() || !(prescan.for_times || prescan.for_partitions)) break;
    prescan.on_progress(0);
    dynamic_cast<FiniteFile&>(*file).prescan(maker_, prescan, pool);
    before += file->size();
  }
  prescanned_.reset();
}

void FileFeed::start() {
  if ((has_pipe_ && !reads_pipes_in_order_) || wanted_.follow) scheduler_.take_turns();
  for (std::size_t i = 0; i < files_.size(); ++i) {
    InputFile& file = *files_[i];
    if (file.is_finished() || (is_in_turn_ && i == current_)) continue;
    if (auto* followed = dynamic_cast<FollowedFile*>(&file)) followed->start();
    if (has_pipe_ && !file.is_open()) file.open();
    scheduler_.add(i);
  }
}

// For a directory under --follow.
void FileFeed::find_new_files() {
  std::set<std::string_view> known;
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (!file->is_finished()) known.insert(file->path());
  }
  for (const std::string& path : list_paths()) {
    if (known.contains(path) || std::ranges::count(wanted_.arguments, path) > 0) continue;
    auto file = std::make_unique<FollowedFile>(path, false, context_, *followed_);
    FollowedFile& added = *file;
    files_.push_back(std::move(file));
    announced_.push_back(false);
    added.join();
    added.start();
    scheduler_.add(files_.size() - 1);
  }
}

void FileFeed::save(StateWriter& position) const {
  const auto is_saved = [&](const std::unique_ptr<InputFile>& file) {
    return !wanted_.follow || !file->is_finished();
  };
  position.number(static_cast<std::uint64_t>(std::ranges::count_if(files_, is_saved)));
  position.number(wanted_.follow ? 0 : current_);
  position.number(wanted_.follow ? 0 : left_in_turn_);
  scheduler_.save(position);
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (!is_saved(file)) continue;
    if (has_directory_) position.text(file->path());
    file->save(position);
  }
}

void FileFeed::restore(StateReader& position) {
  const std::size_t count = position.count();
  current_ = position.index(std::max<std::size_t>(count, 1));
  left_in_turn_ = position.number();
  if (position.version() > 1) scheduler_.restore(position);
  // A followed directory goes on with the files that it had. The next listing adds those that are new.
  const bool takes_saved_list = has_directory_ && wanted_.follow;
  if (takes_saved_list) {
    files_.clear();
    announced_.clear();
    followed_->registry.logs.clear();
  } else if (count != files_.size()) {
    throw Failure{
        fmt::format("the checkpoint is of {}, but now there are {}; remove the checkpoint directory to "
                    "start anew",
                    count_of(count, "file"), files_.size())};
  }
  for (std::size_t i = 0; i < count && !io::stop_requested(); ++i) {
    const std::string path{has_directory_ ? position.text() : files_[i]->path()};
    if (takes_saved_list) add_file(path);
    if (path != files_[i]->path()) fail_as_changed(std::filesystem::path{path}.parent_path());
    files_[i]->restore(position);
  }
  if (wanted_.follow) left_in_turn_ = 0;
  is_in_turn_ = left_in_turn_ > 0;
  if (is_in_turn_ && !files_[current_]->is_open()) StateReader::fail();
}

}  // namespace ep::source

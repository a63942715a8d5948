// How a RotatingLog is saved, and finds its files again after a restart.
#include <fmt/format.h>

#include <algorithm>

#include "connect/formats/table/layout.hpp"
#include "connect/io/signals.hpp"
#include "connect/source/rotating_log.hpp"

namespace ep::source {

void RotatingLog::save(StateWriter& out) const {
  out.integer(written_at_.count());
  out.number(named_ && named_->size == 0 ? named_->inode : 0);
  out.number(past_.size());
  for (const FileIdentity& identity : past_) identity.save(out);
  out.flag(last_table_ != nullptr);
  if (last_table_) last_table_->save(out);
  out.number(generations_.size());
  for (const std::unique_ptr<Generation>& generation : generations_) generation->position().save(out);
}

void RotatingLog::restore(StateReader& in, bool must_exist) {
  written_at_ = Duration{in.integer()};
  const std::uint64_t empty_inode = in.number();
  past_.resize(in.count());
  for (FileIdentity& identity : past_) identity.restore(in);
  if (formats::TableLayout table; in.flag()) {
    table.restore(in);
    last_table_ = std::make_shared<formats::TableLayout>(std::move(table));
  }
  for (std::size_t left = in.count(); left > 0 && !io::stop_requested(); --left) {
    Generation::Position position;
    position.restore(in);
    identity_at_checkpoint_ = position.identity;
    if (path_ == "-") {
      if (!position.is_intact_in(io::File::open_input(path_))) fail_as_changed(name_);
      generations_.push_back(open_at(io::File::open_input(path_), position));
    } else if (std::unique_ptr<Generation> generation = reopen(position, true)) {
      generations_.push_back(std::move(generation));
    } else if (io::stop_requested()) {
      return;
    } else if (position.has_unread || (left == 1 && !has_rotated_name())) {
      context_.listener->report_missing(
          fmt::format("{} has changed since the checkpoint, and no file in its directory has the events that "
                      "came after the first {}",
                      name_, format_size(position.extent.size())));
    }
  }
  if (must_exist && empty_inode != 0 && !io::stop_requested()) look_for_empty_log(empty_inode);
}

// It has no generation, but may have gained events since.
void RotatingLog::look_for_empty_log(std::uint64_t inode) {
  const std::optional<FileStatus> named = FileStatus::at(path_);
  if (named && (named->inode == inode || named->modified == written_at_)) return;
  const auto is_new = [&](const std::string& path) {
    const std::optional<FileSample> sample = FileSample::at(path);
    return sample && !knows(*sample, false);
  };
  if (std::ranges::any_of(rotated_files().list(written_at_), is_new)) return;
  context_.listener->report_missing(
      name_ + " was empty at the checkpoint and has been replaced, so any events that it gained are gone");
}

void RotatingLog::restore_single(Extent extent, std::uint64_t hash, StateReader* reader) {
  std::vector<std::string> paths = rotated_files().list({});
  paths.insert(paths.begin(), path_);
  for (const std::string& path : paths) {
    if (path != "-" && !FileStatus::at(path)) continue;
    io::File file = io::File::open_input(path);
    if (file.size() < extent.end || fingerprint(file, extent, 256 * kKiB) != hash) continue;
    if (path == path_) begin();
    generations_.clear();
    generations_.push_back(open(std::move(file), extent.begin));
    written_at_ = generations_.back()->status().modified;
    if (reader != nullptr) generations_.back()->seek(*reader);
    return;
  }
  fail_as_changed(name_);
}

}  // namespace ep::source

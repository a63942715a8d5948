// One participant's files in the checkpoint directory:
//
//   lock           locked for as long as the participant runs
//   17.checkpoint  its part of checkpoint 17
//   3.log          segment 3 of its change log
//   upstream       for a sink only: the participants that feed it, one on each line
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/io/file.hpp"
#include "host/recovery/checkpoint.hpp"

namespace ep::recovery {

// Held until it is destroyed or the process dies.
using Lock = io::File;

class Folder {
 public:
  explicit Folder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string name() const { return path_.substr(path_.rfind('/') + 1); }
  bool exists() const { return has("."); }
  // Creates it and its parents, if need be, for the owner alone.
  void create() const;

  // Returns nothing if another participant still holds it after `timeout`.
  std::optional<Lock> lock(Duration timeout = {}) const;
  Lock wait_for_lock() const;
  bool is_locked() const;

  bool has(std::string_view file) const;
  // Writes a whole file durably and atomically. Only the holder of the lock may do so.
  void write_file(std::string_view file, std::string_view bytes) const;
  // The lines of a file, or none if it is missing.
  std::vector<std::string> read_lines(std::string_view file) const;
  void remove_file(std::string_view file) const;
  std::vector<std::string> file_names() const;

  // Its checkpoints, ascending.
  std::vector<std::uint64_t> ids() const { return numbers_before(".checkpoint"); }
  Checkpoint read(std::uint64_t id) const;
  std::optional<Checkpoint> read_newest() const;
  // The newest checkpoint that it has saved, or 0. Its last one stands for all later ones.
  std::uint64_t saved_up_to() const;
  void write(const Checkpoint& checkpoint) const;
  void remove(std::uint64_t id) const { remove_file(checkpoint_name(id)); }
  void remove_after(std::uint64_t id) const;
  // Removes the checkpoints and segments that are not needed to resume from `id` or later.
  void prune(std::uint64_t id) const;

  std::vector<std::uint64_t> segments() const { return numbers_before(".log"); }
  std::string segment_path(std::uint64_t number) const { return path_of(segment_name(number)); }
  void remove_segment(std::uint64_t number) const { remove_file(segment_name(number)); }
  // Removes the segments that come before all those of checkpoint `id`.
  void remove_segments_before(std::uint64_t id) const;

 private:
  static std::string checkpoint_name(std::uint64_t id) { return std::to_string(id) + ".checkpoint"; }
  static std::string segment_name(std::uint64_t number) { return std::to_string(number) + ".log"; }
  std::string path_of(std::string_view file) const { return (path_ + '/').append(file); }
  std::vector<std::uint64_t> numbers_before(std::string_view suffix) const;

  std::string path_;
};

}  // namespace ep::recovery

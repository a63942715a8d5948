// Decides which of a source's files is read next: the one that is furthest behind in event time, so that the
// tools downstream have the least to hold. No step takes longer for there being more files.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "connect/source/input_file.hpp"

namespace ep::source {

class FileScheduler {
 public:
  static constexpr std::uint64_t kMessagesPerTurn = 256;

  using Files = std::vector<std::unique_ptr<InputFile>>;

  // Files are known by their index in `files`, which outlives this and may grow.
  explicit FileScheduler(const Files& files);

  // Files that are equally far take turns from now on. Until then the first is read to its end.
  void take_turns() { takes_turns_ = true; }

  // The file may have something to read. It need not be open yet.
  void add(std::size_t file);
  // The file has nothing to read for now.
  void add_sleeping(std::size_t file) { sleeping_.push_back(file); }
  // Polls every sleeping file, and adds those that have something.
  void wake();
  // Removes the file whose turn it is, opens it and returns it.
  std::optional<std::size_t> take();

  const std::vector<std::size_t>& sleeping() const { return sleeping_; }
  bool empty() const { return open_.empty() && unopened_.empty() && sleeping_.empty(); }

 private:
  struct Entry {
    EventTime time;
    std::uint64_t turn;
    std::size_t file;
    std::size_t weight;

    auto operator<=>(const Entry&) const = default;
  };

  bool must_precede(std::size_t first, std::size_t second) const;
  std::size_t first_to_read(std::size_t wanted) const;

  const Files& files_;
  bool takes_turns_ = false;
  std::uint64_t turns_ = 0;
  std::set<Entry> open_;
  std::set<Entry> unopened_;
  std::vector<std::size_t> sleeping_;
  std::size_t open_weight_ = 0;
  std::size_t most_open_weight_;
};

}  // namespace ep::source

// Decides which of a source's files is read next: the one that is furthest behind in event time, so that the
// tools downstream have the least to hold. No step takes longer for there being more files.
//
// Events of one time are to come in the order in which their files are named, as an order and its shipment of
// the same day must. So a file also stops short of the time that those before it have reached.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "connect/source/input_file.hpp"

namespace ep::source {

class FileScheduler {
 public:
  using Files = std::vector<std::unique_ptr<InputFile>>;

  // Files are known by their index in `files`, which outlives this and may grow.
  explicit FileScheduler(const Files& files);

  // Files whose times are not known take turns from now on. Until then the first is read to its end.
  void take_turns() { takes_turns_ = true; }

  // The file may have something to read. It need not be open yet.
  void add(std::size_t file);
  // The file has nothing to read for now.
  void add_sleeping(std::size_t file) { sleeping_.push_back(file); }
  // Polls every sleeping file, and adds those that have something.
  void wake();
  struct Turn {
    std::size_t file;
    std::uint64_t messages;
  };
  // Removes the file whose turn it is, and opens it. The turn has at most `most` messages.
  std::optional<Turn> take(std::uint64_t most);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

  const std::vector<std::size_t>& sleeping() const { return sleeping_; }
  bool empty() const { return open_.empty() && unopened_.empty() && sleeping_.empty(); }

 private:
  struct Entry {
    EventTime time;
    bool is_unread;  // One part of a log may end in the second in which the next begins.
    std::uint64_t turn;
    std::size_t file;
    std::size_t weight;

    auto operator<=>(const Entry&) const = default;
  };

  bool goes_first(std::size_t earlier, std::size_t later) const;
  Turn turn_for(std::size_t file, std::uint64_t most) const;
  void note_read_ahead(EventTime time, std::uint64_t messages);

  const Files& files_;
  bool takes_turns_ = false;
  std::uint64_t turns_ = 0;
  std::set<Entry> open_;
  std::set<Entry> unopened_;
  std::vector<std::size_t> sleeping_;
  // The messages that were read ahead of the file that is furthest behind, by the time of their own file.
  std::map<EventTime, std::uint64_t> read_ahead_;
  std::uint64_t messages_ahead_ = 0;  // Their sum.
  std::size_t open_weight_ = 0;
  std::size_t most_open_weight_;
};

}  // namespace ep::source

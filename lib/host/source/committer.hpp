// Tells a feed which of its positions are safe, so that Kafka can commit them to a group.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "connect/source/feed.hpp"

namespace ep::source {

class Committer {
 public:
  explicit Committer(Feed& feed) : feed_(feed) {}

  // Takes the feed's position now, to be committed once `is_safe` holds. Positions become safe in order.
  void mark(std::function<bool()> is_safe);
  // Commits the newest position that is safe. `last` is for the end of the run.
  void commit(bool last);
  bool is_newest_safe() const { return marks_.empty() || marks_.back().is_safe(); }

 private:
  struct Mark {
    std::string position;
    std::function<bool()> is_safe;
  };

  Feed& feed_;
  std::deque<Mark> marks_;
  std::optional<std::string> safe_position_;
};

}  // namespace ep::source

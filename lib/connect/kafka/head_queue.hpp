// The splits that have a message ready, by its timestamp and then by their ids.
//
// Among many partitions, a split has left the cache by its next turn. So the first few are taken from the
// heap early, and prefetched.
#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "connect/kafka/split.hpp"
#include "core/base/prefetch.hpp"

namespace ep::kafka {

class HeadQueue {
 public:
  bool empty() const { return first_.empty() && rest_.empty(); }

  void push(Split& split) {
    const Cursor& cursor = split.cursor();
    if (cursor.split >= heads_.size()) heads_.resize(cursor.split + 1);
    heads_[cursor.split] = {&split, &cursor, split.reader().head_payload().data()};
    const Key key = Key{split.reader().head_timestamp()} << 64 | cursor.split;
    if (first_.empty() || first_.back() < key) return rest_.push(key);
    first_.insert(std::ranges::upper_bound(first_, key), key);
  }

  Split& pop(const source::FeedListener& listener) {
    constexpr std::size_t kLead = 4;
    for (; first_.size() < kLead && !rest_.empty(); rest_.pop()) {
      const Head& head = head_of(first_.emplace_back(rest_.top()));
      prefetch(reinterpret_cast<const StartOfPayload*>(head.payload));
      prefetch(head.split);
      prefetch(head.cursor);
      listener.expect(id_of(first_.back()));
    }
    Split& split = *head_of(first_.front()).split;
    first_.erase(first_.begin());
    return split;
  }

 private:
  using Key = Int128;
  struct Head {
    Split* split;
    const Cursor* cursor;
    const char* payload;
  };

  static source::SplitId id_of(Key key) { return static_cast<source::SplitId>(key); }
  const Head& head_of(Key key) const { return heads_[id_of(key)]; }

  std::vector<Key> first_;  // In order, and before all the rest.
  std::priority_queue<Key, std::vector<Key>, std::greater<>> rest_;
  std::vector<Head> heads_;  // By id.
};

}  // namespace ep::kafka

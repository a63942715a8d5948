// The events that a key keeps for the rules that wait, oldest first.
#pragma once

#include <span>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/state/rank.hpp"
#include "operators/detect/rules/catalog.hpp"

namespace ep::detect {

// One type of an event, and the conditions on that type which it may meet.
struct TypedAs {
  TypeIndex type = 0;
  ConditionBits met;
};

class RecentEvents {
 public:
  // An event with several types has an entry for each.
  struct Entry {
    Rank rank;
    TypedAs typed;
    std::size_t content_begin = 0;
    std::size_t content_size = 0;
  };

  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  std::span<const Entry> entries() const { return entries_; }
  // See routing.cpp. It dies at the next change.
  std::string_view content_of(const Entry& entry) const {
    return contents_.view().substr(entry.content_begin, entry.content_size);
  }
  TypeFilter types() const { return types_; }

  // Old entries are dropped in batches: when there is no room for another, and at this time.
  EventTime deadline() const { return deadline_; }
  void set_deadline(EventTime time) { deadline_ = time; }

  // Does nothing if no rule waits for such an event.
  void add(Rank rank, const TypedAs& typed, std::string_view content, const Catalog& catalog);
  // Drops the entries that no rule needs at `time` or later.
  void drop_before(EventTime time, const Catalog& catalog);

  // Whether it holds so little memory that it may be kept for another key.
  bool is_small() const { return entries_.capacity() <= 4 && contents_.capacity() <= 1024; }
  bool has_memory() const { return entries_.capacity() > 0; }

 private:
  std::vector<Entry> entries_;
  Buffer contents_;
  TypeFilter types_;
  EventTime deadline_ = kEndOfTime;
  EventTime needed_until_ = kBeginningOfTime;  // The latest for any entry.
};

}  // namespace ep::detect

// Several objects as one, in which each member comes from the newest event that had it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/base/hash.hpp"
#include "core/base/state.hpp"

namespace ep::operators {

class MergedObject {
 public:
  // Of two members that are equally new, the one that comes later wins.
  void merge(std::string_view object, EventTime time, Buffer& scratch);
  // Members stand in the order in which they first came. Those that are null are left out.
  void append_json(Buffer& out) const;

  void clear();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Member {
    EventTime time;
    std::size_t begin = 0;  // In `texts_`, of its name, which its text follows.
    std::size_t name_size = 0;
    std::size_t text_size = 0;  // The key and the value as the event had them, or nothing for a null.
  };

  std::string_view name_of(const Member& member) const;
  std::string_view text_of(const Member& member) const;

  void assign(std::string_view name, std::string_view text, EventTime time);
  Member* find(std::string_view name);
  void store(Member& member, std::string_view name, std::string_view text);
  void compact();

  std::vector<Member> members_;
  // One string for all members, so that an object which is cleared and used again allocates nothing.
  std::string texts_;
  std::size_t unused_ = 0;          // Bytes of `texts_` that no member refers to any more.
  TextMap<std::size_t> positions_;  // Empty while there are so few members that a search is quicker.
};

}  // namespace ep::operators

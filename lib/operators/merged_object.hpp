// Several objects as one, in which each member comes from the newest event that had it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/hash.hpp"
#include "base/state.hpp"

namespace ep::operators {

class MergedObject {
 public:
  // Of two members that are equally new, the one merged later wins.
  void merge(std::string_view object, EventTime time, Buffer& scratch);
  // Members stand in the order in which they first came. Those that are null are left out.
  void append_json(Buffer& out) const;

  void clear();
  void prefetch_members() const;
  std::size_t bytes() const { return bytes_; }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Member {
    EventTime time;
    std::string name;
    std::string text;  // The key and the value as the event had them, or empty for a null.
  };

  void assign(std::string_view name, std::string_view text, EventTime time);
  Member& find_or_add(std::string_view name);

  std::vector<Member> members_;
  TextMap<std::size_t> positions_;  // Empty while there are so few members that a search is quicker.
  std::size_t bytes_ = 0;
};

}  // namespace ep::operators

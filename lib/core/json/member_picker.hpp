// Makes an object of some top-level members of another, as an Editor that keeps them would. A scan has found
// them, so the others are not even walked over.
#pragma once

#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/json/projection.hpp"

namespace ep::json {

class MemberPicker {
 public:
  // `slot` is where a scan stores that member. Adding one twice changes nothing.
  void add(std::string_view name, Slot slot);

  // `fields` are those of `object`.
  void append(Buffer& out, std::string_view object, const Fields& fields);

  // For a value that lies in one of those members: its offset in the last object that was appended.
  std::size_t offset_of(std::string_view value) const {
    const Copied* member = copied_.data();
    while (member->end < value.end()) ++member;
    return member->end_of_copy - (member->end - value.data());
  }

 private:
  struct Wanted {
    Slot slot;
    std::size_t name_size;
  };
  struct Copied {
    const char* end;
    std::size_t end_of_copy;
  };

  bool try_append(Buffer& out, std::string_view object, const Fields& fields);
  void sort(const Fields& fields);

  std::vector<Wanted> wanted_;  // In the order that objects have had lately.
  std::vector<Copied> copied_;  // There is room for all that are wanted.
};

}  // namespace ep::json

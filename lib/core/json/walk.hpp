// Steps through an object or an array that was validated where it entered. Memory-safe on any bytes: what
// turns out to be malformed throws RecordError.
#pragma once

#include <iterator>
#include <string_view>
#include <vector>

#include "core/json/comma_finder.hpp"

namespace ep::json {

struct Member {
  std::string_view key;    // Raw: with its quotes and escapes.
  std::string_view value;  // Raw.

  bool is_named(std::string_view name) const;
  // From the key's opening quote to the end of the value.
  std::string_view text() const { return {key.data(), value.data() + value.size()}; }
};

// Hands out the members of one object, repeated names included, or the elements of one array.
class Walk {
 public:
  explicit Walk(std::string_view raw);

  // Both return false at the closing bracket.
  bool next(Member& member);
  bool next(std::string_view& element);

 private:
  std::string_view next_item();
  [[noreturn]] void fail() const;

  std::string_view raw_;
  std::size_t separator_ = 0;  // The bracket or comma before the next item.
  std::size_t searched_ = 0;
  Mask commas_ = 0;  // The commas that are left in the window that ends at searched_.
  CommaFinder finder_;
};

// A range for one pass.
template <typename Item>
class Items {
 public:
  class Iterator {
   public:
    explicit Iterator(Walk& walk) : walk_(walk) { ++*this; }

    const Item& operator*() const { return item_; }
    Iterator& operator++() {
      done_ = !walk_.next(item_);
      return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return done_; }

   private:
    Walk& walk_;
    Item item_;
    bool done_ = false;
  };

  explicit Items(std::string_view raw) : walk_(raw) {}

  Iterator begin() { return Iterator{walk_}; }
  std::default_sentinel_t end() const { return {}; }

 private:
  Walk walk_;
};

// for (const Member& member : Members{object}) ...
using Members = Items<Member>;
// for (std::string_view element : Elements{array}) ...
using Elements = Items<std::string_view>;

// The raw value of the last member called `name`. Empty if there is none, or if `raw` is not an object.
std::string_view find_member(std::string_view raw, std::string_view name);

// The members of an object with each name once, in the place of its first occurrence and with its last value.
std::vector<Member> distinct_members(std::string_view object);

}  // namespace ep::json

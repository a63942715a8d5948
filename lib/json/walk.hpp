// Steps through an object or an array that was validated where it entered. Memory-safe on any bytes: what
// turns out to be malformed throws RecordError.
#pragma once

#include <iterator>
#include <string_view>

namespace ep::json {

struct Member {
  std::string_view key;    // Raw: with its quotes and escapes.
  std::string_view value;  // Raw.

  bool is_named(std::string_view name) const;
  // From the key's opening quote to the end of the value.
  std::string_view text() const { return {key.data(), value.data() + value.size()}; }
};

// Each reads the item after the bracket or comma that `rest` starts at, and leaves `rest` at the next one.
// Returns false at the closing bracket.
bool read_next(std::string_view& rest, Member& member);
bool read_next(std::string_view& rest, std::string_view& element);

template <typename Item>
class Items {
 public:
  explicit Items(std::string_view raw) : rest_(raw) { ++*this; }

  Items begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  const Item& operator*() const { return item_; }
  Items& operator++() {
    done_ = !read_next(rest_, item_);
    return *this;
  }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }

 private:
  std::string_view rest_;
  Item item_;
  bool done_ = false;
};

// for (const Member& member : Members{object}) ...
using Members = Items<Member>;
// for (std::string_view element : Elements{array}) ...
using Elements = Items<std::string_view>;

// The raw value of the first member called `name`. Empty if there is none, or if `raw` is not an object.
std::string_view find_member(std::string_view raw, std::string_view name);

}  // namespace ep::json

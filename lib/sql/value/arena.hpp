// Memory for the values of one evaluation, all freed at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/size.hpp"

namespace ep {

inline constexpr std::size_t kMaxValueBytes = 64 * kMiB;
inline constexpr std::size_t kMaxArenaBytes = 256 * kMiB;

// Throws RecordError past kMaxValueBytes. Call it before building anything whose size comes from the user.
void check_value_size(std::size_t bytes);

class Arena {
 public:
  // Returns uninitialised memory that is aligned to 8 bytes. Throws RecordError past either limit.
  char* allocate(std::size_t bytes) {
    if (bytes >= static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      grow(bytes);
    }
    char* start = next_;
    next_ += (bytes + kAlignment - 1) & ~(kAlignment - 1);
    return start;
  }

  template <typename T>
  std::span<T> make_array(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    T* start = reinterpret_cast<T*>(allocate(count * sizeof(T)));
    std::uninitialized_default_construct_n(start, count);
    return {start, count};
  }

  std::string_view keep(std::string_view text);

  // Frees everything that was allocated. The newest block, which is the largest, is used again.
  void reset() {
    if (blocks_.size() > 1) [[unlikely]] {
      drop_old_blocks();
    }
    next_ = begin_;
  }

  std::size_t capacity() const { return capacity_; }

 private:
  static constexpr std::size_t kAlignment = 8;

  void grow(std::size_t bytes);
  void drop_old_blocks();

  char* begin_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
  std::size_t capacity_ = 0;
  std::vector<std::unique_ptr<char[]>> blocks_;
};

// Collects items in an arena when their number is not known beforehand.
template <typename Item>
class ArenaList {
 public:
  explicit ArenaList(Arena& arena, std::size_t first_room = 4) : arena_(&arena), first_room_(first_room) {}

  void push_back(const Item& item) {
    if (size_ == room_.size()) {
      const std::span<Item> larger = arena_->make_array<Item>(std::max(first_room_, 2 * size_));
      std::copy(room_.begin(), room_.end(), larger.begin());
      room_ = larger;
    }
    room_[size_++] = item;
  }

  std::span<Item> items() const { return room_.first(size_); }

 private:
  Arena* arena_;
  std::size_t first_room_;
  std::span<Item> room_;
  std::size_t size_ = 0;
};

}  // namespace ep

// A first-in, first-out queue in one block of memory. Unlike std::deque it allocates only to grow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace ep {

// What is popped is not destroyed but used again, together with the memory that it owns.
template <typename T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }

  // Counts from the front.
  const T& operator[](std::size_t index) const { return items_[wrap(first_ + index)]; }
  T& operator[](std::size_t index) { return items_[wrap(first_ + index)]; }
  // For prefetching: any index will do.
  const T* address_of(std::size_t index) const { return empty() ? nullptr : &(*this)[index]; }
  const T& front() const { return items_[first_]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void push_back(const T& item) { extend() = item; }
  // Returns the new back, which may hold an old value.
  T& extend() {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    return items_[wrap(first_ + size_++)];
  }
  void pop_front() {
    first_ = wrap(first_ + 1);
    --size_;
  }
  void clear() { size_ = 0; }

 private:
  std::size_t wrap(std::size_t position) const { return position & (capacity_ - 1); }

  void grow() {
    std::vector<T> larger(std::max<std::size_t>(16, 2 * capacity_));
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move((*this)[i]);
    items_ = std::move(larger);
    capacity_ = items_.size();
    first_ = 0;
  }

  std::vector<T> items_;
  std::size_t capacity_ = 0;  // A power of two.
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace ep

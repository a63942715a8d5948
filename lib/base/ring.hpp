// A first-in, first-out queue in one block of memory. Unlike std::deque it allocates only to grow.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace ep {

// For plain values: what is popped is overwritten later, not destroyed.
template <typename T>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }

  // Counts from the front.
  const T& operator[](std::size_t index) const { return items_[wrap(first_ + index)]; }
  const T& front() const { return items_[first_]; }
  const T& back() const { return (*this)[size_ - 1]; }

  void push_back(const T& item) {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    items_[wrap(first_ + size_++)] = item;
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
    for (std::size_t i = 0; i < size_; ++i) larger[i] = (*this)[i];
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

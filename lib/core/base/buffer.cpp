#include "core/base/buffer.hpp"

#include <algorithm>

namespace ep {

void Buffer::drop_front(std::size_t bytes) {
  if (bytes == 0) return;
  size_ -= bytes;
  std::memmove(data_.get(), data_.get() + bytes, size_);
}

void Buffer::grow(std::size_t bytes) {
  constexpr std::size_t kSmallest = 64;
  const std::size_t capacity = std::max({size_ + bytes, 2 * capacity_, kSmallest});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  if (size_ > 0) std::memcpy(larger.get(), data_.get(), size_);
  data_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace ep

#include "sql/value/arena.hpp"

#include <algorithm>
#include <bit>

#include "core/base/error.hpp"

namespace ep {
namespace {

constexpr std::size_t kFirstBlockBytes = 256;

}  // namespace

void check_value_size(std::size_t bytes) {
  if (bytes > kMaxValueBytes) {
    throw RecordError{"the result would be larger than the limit of " + format_size(kMaxValueBytes)};
  }
}

std::string_view Arena::keep(std::string_view text) {
  char* copy = allocate(text.size());
  std::copy(text.begin(), text.end(), copy);
  return {copy, text.size()};
}

void Arena::grow(std::size_t bytes) {
  check_value_size(bytes);
  const std::size_t needed = std::bit_ceil(bytes + 1);
  const std::size_t size =
      std::max({needed, kFirstBlockBytes, std::min(capacity_ * 2, kMaxValueBytes) & ~(kAlignment - 1)});
  if (capacity_ + size > kMaxArenaBytes) {
    throw RecordError{"the expression needs more than the limit of " + format_size(kMaxArenaBytes) +
                      " for one event"};
  }
  blocks_.push_back(std::make_unique_for_overwrite<char[]>(size));
  capacity_ += size;
  begin_ = next_ = blocks_.back().get();
  end_ = begin_ + size;
}

void Arena::drop_old_blocks() {
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  capacity_ = static_cast<std::size_t>(end_ - begin_);
}

}  // namespace ep

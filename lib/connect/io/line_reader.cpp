#include "connect/io/line_reader.hpp"

#include <utility>

#include "core/base/size.hpp"

namespace ep::io {
namespace {

// Large enough that tools seldom wake each other, and small enough to stay in a core's own cache.
constexpr std::size_t kBlockSize = 256 * kKiB;

}  // namespace

void LineReader::forget_lines() { buffer_.drop_front(std::exchange(begin_, 0)); }

void LineReader::feed(std::string_view bytes) {
  forget_lines();
  buffer_.append(bytes);
}

void LineReader::fill() {
  forget_lines();
  // To go on doubling would take three times the room that the longest line needs.
  const std::size_t size = buffer_.size();
  if (size + kBlockSize > longest_line_ / 4 && size <= longest_line_)
    buffer_.room(longest_line_ - size + kBlockSize);
  const std::size_t count = file_.read({buffer_.room(kBlockSize), kBlockSize});
  buffer_.commit(count);
  saw_end_ = count == 0;
}

std::optional<Line> LineReader::after_skipped(std::size_t size) {
  skipping_ = false;
  begin_ += size + 1;
  return next();
}

std::optional<Line> LineReader::without_newline() {
  if (skipping_) begin_ = buffer_.size();
  const std::size_t size = searched_ = unread().size();
  if (size > longest_line_) {
    skipping_ = true;
  } else if (!saw_end_ || size == 0) {
    return std::nullopt;
  }
  return take(size, 0, Line::Kind::kUnterminated);
}

}  // namespace ep::io

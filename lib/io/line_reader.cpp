#include "io/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/size.hpp"

namespace ep::io {
namespace {

// Small enough that a block and the output made from it stay in a core's own cache.
constexpr std::size_t kBlockSize = 128 * kKiB;

}  // namespace

void LineReader::forget_lines() {
  buffer_.drop_front(begin_);
  searched_ -= std::exchange(begin_, 0);
}

void LineReader::feed(std::string_view bytes) {
  forget_lines();
  buffer_.append(bytes);
}

void LineReader::fill() {
  forget_lines();
  const std::size_t count = file_.read({buffer_.room(kBlockSize), kBlockSize});
  buffer_.commit(count);
  saw_end_ = count == 0;
}

std::optional<Line> LineReader::next() {
  const std::size_t newline = buffer_.view().find('\n', searched_);
  if (newline == std::string_view::npos) return without_newline();
  if (std::exchange(skipping_, false)) {
    begin_ = searched_ = newline + 1;
    return next();
  }
  return take(newline, Line::Kind::kWhole);
}

std::optional<Line> LineReader::without_newline() {
  searched_ = buffer_.size();
  if (skipping_) begin_ = searched_;
  if (searched_ - begin_ > longest_line_) {
    skipping_ = true;
  } else if (!saw_end_ || begin_ == searched_) {
    return std::nullopt;
  }
  return take(searched_, Line::Kind::kUnterminated);
}

Line LineReader::take(std::size_t end, Line::Kind kind) {
  const std::span<char> text{buffer_.data() + begin_, end - begin_};
  begin_ = searched_ = std::min(end + 1, buffer_.size());
  ++line_number_;
  return {text, text.size() > longest_line_ ? Line::Kind::kTooLong : kind};
}

}  // namespace ep::io

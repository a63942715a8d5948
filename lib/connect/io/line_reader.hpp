// Cuts a file into lines, reading it in large blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "connect/io/file.hpp"
#include "core/base/buffer.hpp"

namespace ep::io {

struct Line {
  enum class Kind {
    kWhole,
    kUnterminated,  // The last one, with no newline.
    kTooLong,       // `text` is its beginning, and the rest is skipped.
  };

  std::span<char> text;  // Without the newline. Dies at the next fill().
  Kind kind = Kind::kWhole;
};

class LineReader {
 public:
  LineReader(File file, std::size_t longest_line) : file_(std::move(file)), longest_line_(longest_line) {}

  // Reads once, so it waits unless the file is ready.
  void fill();
  // For a caller that reads a part of the file itself: bytes that are as good as read, and whole lines that
  // are as good as handed out.
  void feed(std::string_view bytes);
  void skip_lines(std::uint64_t count) { line_number_ += count; }
  // The next line among the bytes read so far.
  std::optional<Line> next() {
    const std::size_t size = find_newline();
    if (size == std::string_view::npos) return without_newline();
    if (skipping_) return after_skipped(size);
    return take(size, 1, Line::Kind::kWhole);
  }
  // The text that next() will give if that is a whole line, and else nothing.
  std::span<char> peek() {
    const std::size_t size = find_newline();
    return {buffer_.data() + begin_, size > longest_line_ || skipping_ ? 0 : size};
  }

  // What has been read but not handed out.
  std::string_view unread() const { return {buffer_.view().data() + begin_, buffer_.size() - begin_}; }
  bool saw_end() const { return saw_end_; }
  // The number of the line that was handed out last, from 1.
  std::uint64_t line_number() const { return line_number_; }
  File& file() { return file_; }
  const File& file() const { return file_; }

 private:
  std::size_t find_newline() const { return unread().find('\n', searched_); }
  void forget_lines();
  std::optional<Line> without_newline();
  std::optional<Line> after_skipped(std::size_t size);
  Line take(std::size_t size, std::size_t newline_size, Line::Kind kind) {
    const std::span<char> text{buffer_.data() + begin_, size};
    begin_ += size + newline_size;
    searched_ = 0;
    ++line_number_;
    return {text, size > longest_line_ ? Line::Kind::kTooLong : kind};
  }

  File file_;
  std::size_t longest_line_;
  Buffer buffer_;
  std::size_t begin_ = 0;
  std::size_t searched_ = 0;  // The unread bytes known to hold no newline, so a long line is searched once.
  std::uint64_t line_number_ = 0;
  bool skipping_ = false;
  bool saw_end_ = false;
};

}  // namespace ep::io

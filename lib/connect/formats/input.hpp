// A window that slides over one input, once that is decompressed and in UTF-8.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/formats/byte_source.hpp"
#include "connect/formats/stall_timer.hpp"
#include "core/base/buffer.hpp"

namespace ep::formats {

enum class Status {
  kReady,
  kWait,  // Nothing more for now. Ask again later.
  kEnd,
};

class Input {
 public:
  // `encoding` is that of text without a byte order mark. Empty means UTF-8.
  Input(std::unique_ptr<ByteSource> source, std::string name, std::string encoding = {});

  // What has been read and not consumed. Views into it die at the next fill(), even if they were consumed.
  std::string_view bytes() const { return window_; }
  void consume(std::size_t size) { window_.remove_prefix(size); }
  // Of the start of bytes().
  std::uint64_t offset() const { return window_end_ - window_.size(); }

  // The index of the first newline in bytes(), or npos. A long line is not searched again after each fill().
  std::size_t find_newline() {
    const std::size_t newline = window_.find('\n', std::max(searched_until_, offset()) - offset());
    if (newline == std::string_view::npos) searched_until_ = window_end_;
    return newline;
  }

  // Adds to bytes(). A failure looks like the end, so that the good records before it are read first.
  Status fill();
  bool has_failed() const { return failure_.has_value(); }
  void throw_if_failed() const;

  // From the start of bytes() on, every CR is read as a line feed.
  void end_lines_with_carriage_returns();

  // Goes forward to `offset`. Throws Failure if the input ends before.
  void skip_to(std::uint64_t offset);

  StallTimer& stall_timer() { return stall_timer_; }

  const std::string& name() const { return name_; }
  // What had to be undone: "gzip, UTF-16LE", or empty.
  const std::string& wrapping() const { return wrapping_; }

 private:
  Status read_block();
  Status unwrap();
  void read_through(std::string_view wrapping, std::unique_ptr<ByteSource> source);

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string encoding_;
  std::string wrapping_;
  int layers_ = 0;
  bool is_transcoded_ = false;
  bool has_carriage_returns_ = false;
  bool unwrapped_ = false;
  bool ended_ = false;
  std::optional<std::string> failure_;

  Buffer buffer_;
  std::string_view window_;  // The end of the buffer, or nothing until the input is unwrapped.
  std::uint64_t window_end_ = 0;
  std::uint64_t searched_until_ = 0;  // No newline lies between the start of the window and this offset.
  StallTimer stall_timer_;
};

}  // namespace ep::formats

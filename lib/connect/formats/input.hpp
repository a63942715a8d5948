// A window that slides over one input, once that is decompressed and in UTF-8.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/formats/byte_source.hpp"
#include "core/base/buffer.hpp"
#include "core/base/newlines.hpp"

namespace ep::formats {

enum class Status {
  kReady,
  kWait,  // Nothing more for now. Ask again later.
  kEnd,
};

class Input {
 public:
  Input(std::unique_ptr<ByteSource> source, std::string name);

  // What has been read and not consumed. Views into it die at the next fill(), even if they were consumed.
  std::string_view bytes() const { return window_; }
  void consume(std::size_t size) { window_.remove_prefix(size); }
  // Of the start of bytes().
  std::uint64_t offset() const { return window_end_ - window_.size(); }

  // The index of the first newline in bytes(), or npos. Asking again costs nothing.
  std::size_t find_newline() { return newlines_.find(window_, offset()); }
  // Through the newline that find_newline() gave.
  void consume_line(std::size_t newline) {
    consume(newline + 1);
    newlines_.skip();
  }

  // Adds to bytes(). A failure looks like the end, so that the good records before it are read first.
  Status fill();
  bool has_failed() const { return failure_.has_value(); }
  void throw_if_failed() const;

  // Goes forward to `offset`. Throws Failure if the input ends before.
  void skip_to(std::uint64_t offset);

  const std::string& name() const { return name_; }
  // What had to be undone: "gzip, UTF-16LE", or empty.
  const std::string& wrapping() const { return wrapping_; }

 private:
  Status read_block();
  Status unwrap();
  void add_decoder(std::string_view name, std::unique_ptr<Decoder> decoder);

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  std::string wrapping_;
  int decoders_ = 0;
  bool unwrapped_ = false;
  bool ended_ = false;
  std::optional<std::string> failure_;

  Buffer buffer_;
  std::string_view window_;  // The end of the buffer, or nothing until the input is unwrapped.
  std::uint64_t window_end_ = 0;
  Newlines newlines_;
};

}  // namespace ep::formats

// Finds the newlines of a stream some thousand bytes ahead. With memchr() the length of each line would be a
// mispredicted branch.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/instructions.hpp"

namespace ep {

class Newlines {
 public:
  Newlines() = default;
  explicit Newlines(simd::Instructions instructions) : instructions_(instructions) {}

  // As text.find('\n'), where `text` is what has been read of the stream from `offset` on. Neither of its
  // ends may move back from one call to the next. No byte is searched twice.
  std::size_t find(std::string_view text, std::uint64_t offset) {
    do {
      for (; next_ < count_; ++next_) {
        if (const std::uint64_t newline = stretch_ + found_[next_]; newline >= offset) {
          return newline - offset;
        }
      }
    } while (search_stretch(text, offset));
    return std::string_view::npos;
  }
  // Saves time after a find() whose newline is done with.
  void skip() { ++next_; }

 private:
  static constexpr std::size_t kStretch = 4096;

  // Returns false if all of `text` has been searched.
  bool search_stretch(std::string_view text, std::uint64_t offset);

  simd::Instructions instructions_ = simd::best_instructions();
  std::uint64_t stretch_ = 0;  // The offset of what was searched last.
  std::uint64_t searched_ = 0;
  std::size_t next_ = 0;
  std::size_t count_ = 0;
  std::array<std::uint16_t, kStretch + 1> found_;  // From stretch_.
};

}  // namespace ep

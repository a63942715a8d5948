// Bytes that arrive in pieces: from a file, a pipe, or a decoder that stands before one of these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace ep::formats {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Never waits: returns nothing if no byte is there yet, and 0 at the end. Throws Failure.
  virtual std::optional<std::size_t> read(std::span<char> into) = 0;
  // Steps over `bytes` without reading them, if it can.
  virtual bool skip(std::uint64_t /*bytes*/) { return false; }
};

// Turns one sequence of bytes into another.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Takes from the front of `in`, and returns how much it has put into `out`: 0 only if it has used up `in`.
  // Throws Failure, but not before it has given all that precedes the damage.
  virtual std::size_t decode(std::string_view& in, std::span<char> out) = 0;
  // At the end of the input. Throws Failure if that is too early.
  virtual void finish() const {}
};

// What `decoder` makes of `head`, followed by all that `rest` still has.
std::unique_ptr<ByteSource> decoded(std::string_view head, std::unique_ptr<ByteSource> rest,
                                    std::unique_ptr<Decoder> decoder);

}  // namespace ep::formats

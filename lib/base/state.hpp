// The encoding of saved state. It has no tags: a reader asks for values in the order they were written.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.hpp"
#include "base/time.hpp"

namespace ep {

class StateWriter {
 public:
  void flag(bool value) { number(value ? 1 : 0); }
  void number(std::uint64_t value);
  void integer(Int128 value);
  void text(std::string_view value);
  template <typename Clock>
  void time(std::chrono::time_point<Clock, Duration> value) {
    integer(value.time_since_epoch().count());
  }
  template <typename Clock>
  void optional_time(const std::optional<std::chrono::time_point<Clock, Duration>>& value) {
    flag(value.has_value());
    if (value) time(*value);
  }

  std::string_view bytes() const { return bytes_.view(); }

 private:
  Buffer bytes_;
};

// Every read throws Failure if the bytes do not hold what is asked for.
class StateReader {
 public:
  explicit StateReader(std::string_view bytes) : rest_(bytes) {}

  bool flag() { return index(2) == 1; }
  std::uint64_t number();
  Int128 integer();
  // A view into the bytes that the reader was given.
  std::string_view text();
  template <typename Time = EventTime>
  Time time() {
    return Time{duration()};
  }
  template <typename Time = EventTime>
  std::optional<Time> optional_time() {
    return flag() ? std::optional{time<Time>()} : std::nullopt;
  }

  // A number() that counts items still to be read, each of a byte at least, so it is safe to reserve.
  std::size_t count();
  // A number() that must be less than `size`.
  std::size_t index(std::size_t size);

  bool at_end() const { return rest_.empty(); }
  [[noreturn]] static void fail();

 private:
  Duration duration();

  std::string_view rest_;
};

}  // namespace ep

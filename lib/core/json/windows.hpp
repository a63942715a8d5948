// Steps through JSON text 64 bytes at a time, and tells which bytes of each window lie in strings. The method
// is that of Langdale and Lemire, "Parsing Gigabytes of JSON per Second".
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "core/base/mask.hpp"

namespace ep::json {

// The bits of the window at `at` that stand for bytes before `end`.
inline Mask before(const char* at, const char* end) {
  return end - at < kWindow ? (Mask{1} << (end - at)) - 1 : ~Mask{0};
}

// The bytes of a text from one place on. Near the end the load slides back rather than reach past it, and the
// masks are shifted to match, so that no text needs padding. `Vector` is one of base/simd.hpp.
template <typename Vector>
class Window {
 public:
  // The 64 bytes before `limit` must be readable.
  [[gnu::always_inline]] Window(const char* at, const char* limit)
      : shift_(static_cast<unsigned>(at - std::min(at, limit - kWindow))), bytes_(at - shift_) {}

  [[gnu::always_inline]] Mask equal(char c) const { return bytes_.equal(c) >> shift_; }
  [[gnu::always_inline]] Mask bracket(char c) const { return bytes_.bracket(c) >> shift_; }
  [[gnu::always_inline]] Mask between(char low, char high) const {
    return bytes_.between(low, high) >> shift_;
  }
  [[gnu::always_inline]] bool is_ascii() const { return bytes_.is_ascii(); }
  // The bits that stand for bytes before `limit`.
  Mask present() const { return ~Mask{0} >> shift_; }

 private:
  unsigned shift_;
  Vector bytes_;
};

// Window needs 64 readable bytes, so a shorter text is copied to the end of a buffer of that size.
class PaddedText {
 public:
  explicit PaddedText(std::string_view text) : original_(text), text_(text) {
    if (text.size() >= kWindow) return;
    copy_.fill(' ');
    text_ = {std::copy_backward(text.begin(), text.end(), copy_.end()), text.size()};
  }
  PaddedText(const PaddedText&) = delete;

  std::string_view text() const { return text_; }
  const char* original(const char* at) const { return original_.data() + (at - text_.data()); }

 private:
  std::string_view original_;
  std::string_view text_;
  std::array<char, kWindow> copy_;
};

struct Strings {
  Mask quotes;   // Those that open or close a string.
  Mask inside;   // From an opening quote up to, but not including, the closing one.
  Mask escaped;  // The byte after each backslash that is not itself escaped.
};

class StringTracker {
 public:
  template <typename Vector>
  [[gnu::always_inline]] Strings next(const Window<Vector>& window) {
    const Mask escaped = find_escaped(window.equal('\\'));
    const Mask quotes = window.equal('"') & ~escaped;
    const Mask inside = Vector::prefix_xor(quotes) ^ in_string_;
    in_string_ = all_if(inside >> 63 != 0);
    return {quotes, inside, escaped};
  }

  bool in_string() const { return in_string_ != 0; }

 private:
  // In a run of backslashes every other one escapes its neighbour. Adding the first bit of a run to the run
  // clears it, which sets the runs that start at an odd place apart from the others.
  Mask find_escaped(Mask backslashes) {
    constexpr Mask kOdd = 0xAAAA'AAAA'AAAA'AAAA;
    backslashes &= ~first_escaped_;
    const Mask odd_starts = backslashes & ~(backslashes << 1) & kOdd;
    const Mask even_runs = (backslashes + odd_starts) & backslashes;
    const Mask escaping = backslashes & (even_runs ^ kOdd);
    const Mask escaped = escaping << 1 | first_escaped_;
    first_escaped_ = escaping >> 63;
    return escaped;
  }

  Mask in_string_ = 0;
  Mask first_escaped_ = 0;
};

}  // namespace ep::json

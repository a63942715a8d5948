#include "core/base/newlines.hpp"

#include <algorithm>

#include "core/base/simd.hpp"

namespace ep {

bool Newlines::search_stretch(std::string_view text, std::uint64_t offset) {
  stretch_ = std::max(searched_, offset);
  const std::string_view stretch = text.substr(stretch_ - offset, kStretch);
  searched_ = stretch_ + stretch.size();
  next_ = 0;
  count_ = simd::run(instructions_, [stretch, found = found_.data()]<typename Vector>() {
    std::size_t count = 0;
    std::size_t at = 0;
    for (; at + kWindow <= stretch.size(); at += kWindow) {
      const Mask newlines = Vector{&stretch[at]}.equal('\n');
      // A window without one writes too, and is not counted.
      found[count] = static_cast<std::uint16_t>(at + first_bit(newlines | Mask{1} << 63));
      count += newlines != 0 ? 1 : 0;
      for (Mask rest = newlines & (newlines - 1); rest != 0; rest &= rest - 1) {
        found[count++] = static_cast<std::uint16_t>(at + first_bit(rest));
      }
    }
    for (; at < stretch.size(); ++at) {
      if (stretch[at] == '\n') found[count++] = static_cast<std::uint16_t>(at);
    }
    return count;
  });
  return !stretch.empty();
}

}  // namespace ep

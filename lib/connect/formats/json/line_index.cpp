#include "connect/formats/json/line_index.hpp"

#include <algorithm>

#include "core/base/simd.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

// Text in a string often has `} {`, but then no quote follows without a backslash.
bool may_have_second_object(std::string_view line) {
  const auto without_spaces = [](std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(' '), text.size()));
  };
  for (std::size_t closing = line.find('}'); closing != std::string_view::npos; closing = line.find('}')) {
    line.remove_prefix(closing + 1);
    if (line.starts_with('{')) return true;
    line = without_spaces(line);
    if (line.starts_with('{') && without_spaces(line.substr(1)).substr(0, 1).find_first_of("\"}") == 0)
      return true;
  }
  return false;
}

}  // namespace

[[gnu::noinline]] std::size_t LineIndex::refill(Input& input) {
  static const simd::Instructions instructions = simd::best_instructions();
  const std::string_view text = input.bytes().substr(0, kMiB);
  base_ = input.offset();
  next_ = 0;
  count_ = simd::run(instructions, [this, text]<typename Vector>() {
    constexpr Mask kLastBit = Mask{1} << (kWindow - 1);
    std::size_t count = 0;
    Mask after_closing = 0;
    for (std::size_t at = 0; at + kWindow <= text.size() && count + kWindow < ends_.size(); at += kWindow) {
      const Vector bytes{&text[at]};
      const Mask closing = bytes.equal('}');
      // The carry takes the bit after each `}` over any spaces, and perhaps into the next window.
      const Mask spaces = bytes.equal(' ');
      const Mask next_tokens = (closing << 1 | after_closing) + spaces;
      if ((next_tokens & bytes.equal('{')) != 0) break;
      after_closing = (closing >> (kWindow - 1)) | Mask{next_tokens < spaces};
      // Whether a window has a newline cannot be predicted, so the first is stored without a branch.
      Mask newlines = bytes.equal('\n');
      do {
        ends_[count] = static_cast<std::uint32_t>(at + first_bit(newlines | kLastBit));
        count += newlines != 0 ? 1 : 0;
        newlines &= newlines - 1;
      } while (newlines != 0);
    }
    return count;
  });
  if (count_ > 0) return ends_[0];
  const std::size_t newline = input.find_newline();
  const bool is_usable =
      newline != std::string_view::npos && !may_have_second_object(input.bytes().substr(0, newline));
  return is_usable ? newline : std::string_view::npos;
}

}  // namespace ep::formats

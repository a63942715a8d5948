// A number with a unit, as in a duration or a size.
#pragma once

#include <optional>
#include <string_view>

#include "core/base/time.hpp"

namespace ep {

struct Quantity {
  Int128 digits = 0;
  Int128 scale = 1;  // The number is digits / scale.
  std::string_view unit;

  Int128 times(Int128 factor) const { return digits * factor / scale; }
};

// Reads "1.5h" or "2 hours", and any space after it, from the front of `text`. The unit may be empty.
std::optional<Quantity> take_quantity(std::string_view& text);

}  // namespace ep

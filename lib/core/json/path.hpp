// The path of a property: `customer.address.city`, `items[1].sku`, `items[].sku`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ep::json {

struct Step {
  enum class Kind { kMember, kElement, kEveryElement };

  Kind kind = Kind::kMember;
  std::string name;       // For kMember.
  std::size_t index = 0;  // For kElement. The first is 1.

  bool operator==(const Step&) const = default;
};

using Path = std::vector<Step>;

// Spells a path as an expression would, with backticks where a name needs them.
std::string to_string(const Path& path);

}  // namespace ep::json

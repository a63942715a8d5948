// The way to a property: `customer.address.city`, `items[1].sku`, `items[].sku`.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ep::json {

struct Step {
  enum class Kind { kMember, kElement, kEveryElement };

  Kind kind = Kind::kMember;
  std::string name;       // Of a kMember.
  std::size_t index = 0;  // Of a kElement, from 1.

  bool operator==(const Step&) const = default;
};

using Path = std::vector<Step>;

// As an expression would write it, with backticks where a name needs them.
std::string to_string(const Path& path);

}  // namespace ep::json

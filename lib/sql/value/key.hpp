// The identity of values, as bytes to hash and sort by. The values may be of type kJson.
#pragma once

#include <compare>
#include <span>
#include <string_view>

#include "core/base/buffer.hpp"
#include "sql/value/value.hpp"

namespace ep {

enum class KeyForm {
  kUntyped,  // 42, 42.0 and "42" are one key, since topics rarely agree on how to write an id. "042" is not.
  kTyped,    // 42 and 42.0 are one key, and "42" another.
};

// Appends bytes that are the same for equal values and differ for others. They are self-delimiting, so
// several make a composite key, and stable, so they may be stored. The order of members is ignored.
void append_key(Buffer& out, Value value, Arena& arena, KeyForm form = KeyForm::kUntyped);

struct KeyedIndex {
  std::string_view key;
  std::size_t index = 0;

  auto operator<=>(const KeyedIndex&) const = default;
};

// The kUntyped keys of values, or the kTyped keys of the keys of entries. Equal ones come together, the
// earliest first.
std::span<const KeyedIndex> sort_by_key(std::span<const Value> values, Arena& arena);
std::span<const KeyedIndex> sort_by_key(std::span<const Entry> entries, Arena& arena);

// A MAP of `entries`, which are changed in place. Of those with one key, the last value counts.
Value make_map(std::span<Entry> entries, Arena& arena);

}  // namespace ep

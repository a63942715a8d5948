// The key of a context. It is kept as the JSON that an event spelled it in, and compared as a value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/short_text.hpp"

namespace ep::pattern {

// Alike for all spellings of one key.
std::uint32_t hash_key(std::string_view json);

bool is_same_value(std::string_view a, std::string_view b);
inline bool is_same_key(std::string_view a, std::string_view b) {
  return is_same_text(a, b) || is_same_value(a, b);
}

struct Key {
  std::string json;
  std::uint32_t hash = 0;

  void assign(std::string_view text) {
    overwrite(json, text);
    hash = hash_key(text);
  }
  bool operator==(const Key& other) const { return hash == other.hash && is_same_key(json, other.json); }
};

}  // namespace ep::pattern

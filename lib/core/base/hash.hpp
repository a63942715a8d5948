// Hashing, and a flat hash table keyed by text.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace ep {

// XXH3: the same on every machine and in every release, so it may be stored.
std::uint64_t hash_bytes(std::string_view bytes);

struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return hash_bytes(text); }
};

// Looks up by string_view. Its order of iteration depends on its history, so output must not follow it.
template <typename T>
using TextMap = tsl::robin_map<std::string, T, TextHash, std::equal_to<>>;

}  // namespace ep

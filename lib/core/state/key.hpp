// Keys are bytes to the engine. They fall into a fixed number of groups, and a group is the unit that moves
// from one thread to another, as it is in Flink.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/base/hash.hpp"

namespace ep {

inline constexpr std::size_t kKeyGroups = 128;

struct HashedKey {
  explicit HashedKey(std::string_view key) : bytes(key), hash(static_cast<std::uint32_t>(hash_bytes(key))) {}
  HashedKey(std::string_view key, std::uint32_t known_hash) : bytes(key), hash(known_hash) {}

  // From the top of the hash, since a group's table goes by the bottom.
  static std::size_t group_of(std::uint32_t hash) { return (std::uint64_t{hash} * kKeyGroups) >> 32; }
  std::size_t group() const { return group_of(hash); }

  std::string_view bytes;
  std::uint32_t hash;
};

// A copy of a key. One of up to 19 bytes needs no allocation.
class StoredKey {
 public:
  StoredKey() = default;
  StoredKey(const StoredKey&) = delete;
  ~StoredKey() { clear(); }

  void assign(std::string_view key) {
    clear();
    if (key.size() <= bytes_.size()) {
      size_ = static_cast<std::uint8_t>(key.copy(bytes_.data(), key.size()));
      return;
    }
    const Outside outside{new char[key.size()], key.size()};
    key.copy(outside.data, key.size());
    std::memcpy(bytes_.data(), &outside, sizeof outside);
    size_ = kIsOutside;
  }

  void clear() {
    if (size_ == kIsOutside) delete[] outside().data;
    size_ = 0;
  }

  std::string_view view() const {
    if (size_ != kIsOutside) return {bytes_.data(), size_};
    return {outside().data, outside().size};
  }

 private:
  static constexpr std::uint8_t kIsOutside = 0xFF;

  struct Outside {
    char* data;
    std::size_t size;
  };

  Outside outside() const {
    Outside outside{};
    std::memcpy(&outside, bytes_.data(), sizeof outside);
    return outside;
  }

  std::array<char, 19> bytes_{};
  std::uint8_t size_ = 0;
};

}  // namespace ep

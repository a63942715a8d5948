// Finds a member without parsing what surrounds it, if its name occurs only once in the text. If the object
// lacks the member, that one occurrence may be a nested one. So this serves where a value too many is
// harmless.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/simd.hpp"

namespace ep::json {

class SoleMemberFinder {
 public:
  explicit SoleMemberFinder(std::string_view name,
                            simd::Instructions instructions = simd::best_instructions());

  // Gives for each object the raw value, if it is a scalar or a string, or an empty view if only a scan can
  // tell. Memory-safe on any bytes.
  void find_each(std::span<const std::string_view> objects, std::span<std::string_view> values) const;
  std::string_view find(std::string_view object) const {
    std::string_view value;
    find_each({&object, 1}, {&value, 1});
    return value;
  }

 private:
  template <typename Vector>
  std::size_t find_key(std::string_view object) const;
  template <typename Vector>
  bool is_key_at(std::string_view object, std::size_t at) const;

  simd::Instructions instructions_;
  std::string key_;  // In quotes.
  simd::Literal key_start_;
  std::optional<simd::BytePair> start_;
};

}  // namespace ep::json

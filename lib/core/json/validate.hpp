// Full validation (RFC 8259, in UTF-8), for the places where data enters.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace ep::json {

inline constexpr std::size_t kDefaultMaxDepth = 1000;
// The most that --max-depth can be. Readers recurse, and this much fits any stack.
inline constexpr std::size_t kDeepestAllowed = 5000;

struct SyntaxError {
  std::size_t offset = 0;
  std::string problem;

  // "invalid JSON at byte 6: expected a value"
  std::string message() const;
};

// Accepts one value of any kind, with optional space around it. Numbers of any size and lone surrogate
// escapes are valid, since their bytes are only copied.
std::optional<SyntaxError> validate(std::string_view text, std::size_t max_depth = kDefaultMaxDepth);

// The same answer, a byte at a time. It explains what the fast check refuses, and tests compare the two.
std::optional<SyntaxError> validate_plainly(std::string_view text, std::size_t max_depth = kDefaultMaxDepth);

}  // namespace ep::json

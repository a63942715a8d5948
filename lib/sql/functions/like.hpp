// SQL's two kinds of pattern: those of LIKE and of SIMILAR TO.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/functions/java_regex.hpp"

namespace ep::functions {

class LikePattern {
 public:
  // With kFolded, the text to match must have been through unicode::append_folded().
  enum class Case { kExact, kFolded };

  // Throws RecordError for a bad escape.
  LikePattern(std::string_view pattern, std::optional<std::string_view> escape, Case letter_case);

  bool matches(std::string_view text) const;

 private:
  // The literal pieces between the `%`s. A plain search finds them, unless there is a `_`.
  std::vector<std::string> pieces_;
  std::optional<JavaRegex> regex_;
};

// The result is for matches_whole(). Throws RecordError for a bad pattern.
JavaRegex compile_similar(std::string_view pattern, std::optional<std::string_view> escape);

}  // namespace ep::functions

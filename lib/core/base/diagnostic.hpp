// A mistake at a known place in an expression or a pattern.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/base/error.hpp"

namespace ep {

// Byte offsets into the text that the user typed.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Thrown by parsers and compilers, which know the place but not where the text came from.
struct Diagnostic {
  Span span;
  std::string message;
  std::string hint;
};

//   condition:1:17: unknown function UPER
//     amount > 10 AND UPER(region) = 'EU'
//                     ^^^^ did you mean UPPER?
std::string render(const Diagnostic& diagnostic, std::string_view label, std::string_view text);

// Runs `work`, and turns a Diagnostic about `text` into a UsageError. `label` names the text: "--key".
template <typename Work>
auto diagnosing(std::string_view label, std::string_view text, Work&& work) {
  try {
    return work();
  } catch (const Diagnostic& diagnostic) {
    throw UsageError{render(diagnostic, label, text)};
  }
}

}  // namespace ep

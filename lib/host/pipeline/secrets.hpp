// A message about a pipeline quotes its text, and a service's messages go to its log.
#pragma once

#include <string>

namespace ep::pipeline {

// Returns `text` with a * for each letter and digit of what may be a secret: a URL, a header, a setting or a
// variable. Every other byte keeps its place.
std::string without_secrets(std::string text);

}  // namespace ep::pipeline

// Where temporary files go.
#pragma once

#include <cstdlib>
#include <string>

namespace ep::io {

inline std::string temporary_folder(const char* otherwise = "/tmp") {
  const char* const chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : otherwise;
}

}  // namespace ep::io

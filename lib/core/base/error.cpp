#include "core/base/error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

namespace ep {

void throw_system_failure(std::string_view what) {
  const char* const cause = std::strerror(errno);
  throw Failure{fmt::format("{}: {}", what, cause)};
}

}  // namespace ep

#include "connect/formats/logs/time_shape.hpp"

#include <re2/re2.h>

namespace ep::formats {

bool has_shape_of_time(std::string_view text) {
  static const RE2 kShape{R"(^(?:\d{1,4}[-/.][\pL\d]{1,9}[-/.]\d{1,4}|\p{Lu}\p{Ll}{2} +[0-3]?\d))"
                          R"([ T,:]+\d\d?:\d\d:\d\d)"};
  return RE2::PartialMatch(text, kShape);
}

}  // namespace ep::formats

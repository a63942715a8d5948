// Events inside events.
#pragma once

#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::operators {

// Reserved keys are protected only at the top level of an event, and only a stream with `start` has that
// undone at its sink. So protection comes off an event that is put inside another, and goes on again when it
// is taken out. Results die at the next call.
class Nesting {
 public:
  explicit Nesting(bool framed = true) : framed_(framed) {}

  std::string_view put_inside(std::string_view event);
  std::string_view take_out(std::string_view object);

 private:
  bool framed_;
  Buffer scratch_;
};

}  // namespace ep::operators

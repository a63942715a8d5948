#include "operators/common/nesting.hpp"

#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"

namespace ep::operators {

std::string_view Nesting::put_inside(std::string_view event) {
  return framed_ ? restore_reserved_keys(event, scratch_) : event;
}

std::string_view Nesting::take_out(std::string_view object) {
  const std::string_view safe = protect_reserved_keys(object, scratch_);
  const bool must_change =
      framed_ || (safe.size() != object.size() && !json::find_member(object, "_ep").empty());
  return must_change ? safe : object;
}

}  // namespace ep::operators

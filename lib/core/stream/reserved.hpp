// Data never becomes control: a top-level key of the form `_+ep` gains an underscore when it enters a stream,
// and loses it at the sink.
#pragma once

#include <string_view>

#include "core/base/buffer.hpp"

namespace ep {

// Whether an unescaped name is `_ep`, `__ep`, `___ep`, ...
bool is_reserved_name(std::string_view name);

// Each returns `object` itself if it has no such key, else a changed copy in `scratch`, which is overwritten.
std::string_view protect_reserved_keys(std::string_view object, Buffer& scratch);
std::string_view restore_reserved_keys(std::string_view object, Buffer& scratch);

}  // namespace ep

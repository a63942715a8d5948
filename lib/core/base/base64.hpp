// Base64 with the standard alphabet (RFC 4648).
#pragma once

#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::base64 {

void encode(Buffer& out, std::string_view bytes);

// Padding is optional. Returns false, and leaves `out` as it was, if `text` is not base64.
bool decode(Buffer& out, std::string_view text);

}  // namespace ep::base64

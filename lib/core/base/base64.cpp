#include "core/base/base64.hpp"

#include <nettle/base64.h>

#include <algorithm>
#include <cstdint>

namespace ep::base64 {

void encode(Buffer& out, std::string_view bytes) {
  const std::size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size());
  base64_encode_raw(out.room(size), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  out.commit(size);
}

// Nettle skips white space and wants padding. Callers tell base64 from other text by this function, so it is
// strict about the first, and Java's decoder is lenient about the second.
bool decode(Buffer& out, std::string_view text) {
  if (text.size() % 4 == 0) {
    for (int pads = 0; pads < 2 && text.ends_with('='); ++pads) text.remove_suffix(1);
  }
  if (text.size() % 4 == 1 || text.ends_with('=')) return false;
  base64_decode_ctx decoder;
  base64_decode_init(&decoder);
  std::size_t size = 0;
  auto* const bytes = reinterpret_cast<std::uint8_t*>(out.room(BASE64_DECODE_LENGTH(text.size())));
  const bool valid = std::ranges::none_of(text, [](char c) { return c <= ' '; }) &&
                     base64_decode_update(&decoder, &size, bytes, text.size(), text.data()) != 0;
  if (valid) out.commit(size);
  return valid;
}

}  // namespace ep::base64

// The compression of a container file's blocks.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::avro {

// All that Avro's specification names.
inline constexpr std::array<std::string_view, 6> kCodecs{"null",      "deflate", "snappy",
                                                         "zstandard", "bzip2",   "xz"};

// Replaces the content of `out`. Throws RecordError if `block` is damaged or holds more than `limit` bytes.
void decompress(std::string_view codec, std::string_view block, Buffer& out, std::size_t limit);

}  // namespace ep::avro

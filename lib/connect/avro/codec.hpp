// The compression of a container file's blocks.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep::avro {

enum class Codec { kNull, kDeflate, kSnappy, kZstandard };

std::optional<Codec> find_codec(std::string_view name);

// Replaces the content of `out`. Throws RecordError if `block` is damaged or holds more than `limit` bytes.
void decompress(Codec codec, std::string_view block, Buffer& out, std::size_t limit);

}  // namespace ep::avro

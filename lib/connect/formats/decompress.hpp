// gzip and zstd, also in several members one after another, as `cat` and parallel compressors leave them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connect/formats/byte_source.hpp"

namespace ep::formats {

// "gzip" or "zstd" if the first four bytes of an input say so, else empty.
std::string_view compression_of(std::string_view head);

// `compression` is a result of compression_of(). `name` is the input's, for messages.
std::unique_ptr<Decoder> make_decompressor(std::string_view compression, std::string name);

}  // namespace ep::formats

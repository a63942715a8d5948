// Undoes the compression of an input, which may have several members, as `cat` and parallel compressors
// leave.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "connect/formats/byte_source.hpp"

namespace ep::formats {

// Returns "gzip", "zstd", "xz", "bzip2" or "lz4" if the first compression::kSignatureSize bytes of an input
// say so, else nothing.
std::string_view compression_of(std::string_view head);

// The plain bytes of `head` and `rest`. `method` is a result of compression_of(), and `name` is for messages.
std::unique_ptr<ByteSource> decompressed(std::string_view method, std::string_view head,
                                         std::unique_ptr<ByteSource> rest, std::string name);

}  // namespace ep::formats

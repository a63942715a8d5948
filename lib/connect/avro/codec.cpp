#include "connect/avro/codec.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <snappy-c.h>
#include <zlib.h>

#include <memory>
#include <new>
#include <utility>

#include "connect/avro/cursor.hpp"
#include "connect/compression/archive.hpp"
#include "core/base/size.hpp"

namespace ep::avro {
namespace {

constexpr std::size_t kStep = 64 * kKiB;

void check_size(std::size_t size, std::size_t limit) {
  if (size > limit) throw RecordError{"the block holds more than " + format_size(limit) + " (--max-record)"};
}

void inflate_block(std::string_view block, Buffer& out, std::size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard{&stream, inflateEnd};
  stream.next_in = reinterpret_cast<const Bytef*>(block.data());
  stream.avail_in = static_cast<uInt>(block.size());
  for (int status = Z_OK; status != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(out.room(kStep));
    stream.avail_out = kStep;
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw RecordError{"the deflate data is damaged"};
    out.commit(kStep - stream.avail_out);
    check_size(out.size(), limit);
  }
}

// Avro puts the CRC-32 of the plain bytes after Snappy's own format.
void unsnap_block(std::string_view block, Buffer& out, std::size_t limit) {
  constexpr std::size_t kChecksumSize = 4;
  constexpr const char* kDamaged = "the snappy data is damaged";
  if (block.size() < kChecksumSize) throw RecordError{kDamaged};
  const std::string_view data = block.substr(0, block.size() - kChecksumSize);
  std::size_t size = 0;
  if (snappy_uncompressed_length(data.data(), data.size(), &size) != SNAPPY_OK) throw RecordError{kDamaged};
  check_size(size, limit);
  char* plain = out.room(size + 1);
  if (snappy_uncompress(data.data(), data.size(), plain, &size) != SNAPPY_OK ||
      crc32_z(0, reinterpret_cast<const Bytef*>(plain), size) != big_endian(block.substr(data.size()))) {
    throw RecordError{kDamaged};
  }
  out.commit(size);
}

void unpack_block(std::string_view codec, std::string_view block, Buffer& out, std::size_t limit) {
  compression::Decompressor decompressor{codec == "zstandard" ? "zstd" : codec,
                                         [&block] { return std::exchange(block, {}); }};
  try {
    for (std::string_view plain; !(plain = decompressor.next()).empty();) {
      out.append(plain);
      check_size(out.size(), limit);
    }
  } catch (const compression::DamagedData&) {
    throw RecordError{fmt::format("the {} data is damaged", codec)};
  }
}

}  // namespace

void decompress(std::string_view codec, std::string_view block, Buffer& out, std::size_t limit) {
  out.clear();
  if (codec == "null") return out.append(block);
  if (codec == "deflate") return inflate_block(block, out, limit);
  if (codec == "snappy") return unsnap_block(block, out, limit);
  unpack_block(codec, block, out, limit);
}

}  // namespace ep::avro

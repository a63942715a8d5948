#include "connect/avro/codec.hpp"

#define ZLIB_CONST
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <new>

#include "connect/avro/cursor.hpp"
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

void unzstd_block(std::string_view block, Buffer& out, std::size_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  if (!context) throw std::bad_alloc{};
  ZSTD_inBuffer input{block.data(), block.size(), 0};
  for (bool done = false; !done;) {
    ZSTD_outBuffer output{out.room(kStep), kStep, 0};
    const std::size_t wanted = ZSTD_decompressStream(context.get(), &output, &input);
    const bool used_up = input.pos == input.size;
    done = used_up && wanted == 0;
    if (ZSTD_isError(wanted) != 0 || (!done && used_up && output.pos == 0)) {
      throw RecordError{"the zstandard data is damaged"};
    }
    out.commit(output.pos);
    check_size(out.size(), limit);
  }
}

}  // namespace

std::optional<Codec> find_codec(std::string_view name) {
  if (name == "null") return Codec::kNull;
  if (name == "deflate") return Codec::kDeflate;
  if (name == "snappy") return Codec::kSnappy;
  if (name == "zstandard") return Codec::kZstandard;
  return std::nullopt;
}

void decompress(Codec codec, std::string_view block, Buffer& out, std::size_t limit) {
  out.clear();
  switch (codec) {
    case Codec::kNull: return out.append(block);
    case Codec::kDeflate: return inflate_block(block, out, limit);
    case Codec::kSnappy: return unsnap_block(block, out, limit);
    case Codec::kZstandard: return unzstd_block(block, out, limit);
  }
}

}  // namespace ep::avro

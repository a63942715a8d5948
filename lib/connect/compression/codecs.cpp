#include "connect/compression/codecs.hpp"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

namespace ep::compression {
namespace {

// ISA-L, liblzma and libbz2 all keep their buffers in a structure like zlib's. `call` runs the library.
template <typename Stream, typename Call>
Codec::Step decode_with(Stream& stream, std::string_view in, std::span<char> out, Call call) {
  in = in.substr(0, UINT32_MAX);
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = static_cast<std::uint32_t>(in.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = static_cast<std::uint32_t>(out.size());
  Codec::Step step = call();
  // After an error, ISA-L may say that more is left than it was given.
  step.read = step.is_damaged ? 0 : in.size() - stream.avail_in;
  step.written = out.size() - stream.avail_out;
  return step;
}

class Deflate : public Codec {
 public:
  Deflate() { isal_inflate_init(&state_); }

  Step decode(std::string_view in, std::span<char> out) override {
    return decode_with(state_, in, out, [this] {
      const int status = inflate();
      return Step{.has_ended = state_.block_state == ISAL_BLOCK_FINISH, .is_damaged = status < 0};
    });
  }

 protected:
  virtual int inflate() { return isal_inflate(&state_); }

  inflate_state state_;
};

// isal_inflate() can read the header too, but not one that arrives in pieces.
class Gzip final : public Deflate {
 public:
  Gzip() { isal_gzip_header_init(&header_); }

 private:
  int inflate() override {
    if (state_.crc_flag != ISAL_GZIP_NO_HDR_VER) {
      if (const int status = isal_read_gzip_header(&state_, &header_); status != ISAL_DECOMP_OK)
        return status;
      state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    return Deflate::inflate();
  }

  isal_gzip_header header_{};
};

class Zstd final : public Codec {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc{};
    // For `zstd --long`, whose window may be larger than the library allows by default.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  Step decode(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &to, &from);
    return {from.pos, to.pos, status == 0, ZSTD_isError(status) != 0};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Xz final : public Codec {
 public:
  Xz() {
    if (lzma_stream_decoder(&stream_, UINT64_MAX, 0) != LZMA_OK) throw std::bad_alloc{};
  }
  ~Xz() override { lzma_end(&stream_); }

  Step decode(std::string_view in, std::span<char> out) override {
    return decode_with(stream_, in, out, [this] {
      const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
      const bool has_ended = status == LZMA_STREAM_END;
      return Step{.has_ended = has_ended,
                  .is_damaged = !has_ended && status != LZMA_OK && status != LZMA_BUF_ERROR};
    });
  }

 private:
  lzma_stream stream_{};
};

class Bzip2 final : public Codec {
 public:
  Bzip2() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc{};
  }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  Step decode(std::string_view in, std::span<char> out) override {
    return decode_with(stream_, in, out, [this] {
      const int status = BZ2_bzDecompress(&stream_);
      return Step{.has_ended = status == BZ_STREAM_END, .is_damaged = status < 0};
    });
  }

 private:
  bz_stream stream_{};
};

class Lz4 final : public Codec {
 public:
  Lz4() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) throw std::bad_alloc{};
  }
  ~Lz4() override { LZ4F_freeDecompressionContext(context_); }

  Step decode(std::string_view in, std::span<char> out) override {
    Step step{in.size(), out.size()};
    const std::size_t status =
        LZ4F_decompress(context_, out.data(), &step.written, in.data(), &step.read, nullptr);
    step.has_ended = status == 0;
    step.is_damaged = LZ4F_isError(status) != 0;
    return step;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

template <typename Type>
std::unique_ptr<Codec> make() {
  return std::make_unique<Type>();
}

struct Method {
  std::string_view name;
  std::unique_ptr<Codec> (*make)();
  std::array<std::string_view, 2> signatures;  // A ? stands for any byte.
};

constexpr std::array kMethods{
    Method{"gzip", make<Gzip>, {"\x1f\x8b"}},
    // pzstd starts with a skippable frame.
    Method{"zstd", make<Zstd>, {"\x28\xb5\x2f\xfd", "?\x2a\x4d\x18"}},
    Method{"xz", make<Xz>, {"\xfd\x37zXZ"}},
    Method{"bzip2", make<Bzip2>, {"BZh?1AY&SY", "BZh?\x17rE8P\x90"}},  // The second is that of an empty file.
    Method{"lz4", make<Lz4>, {"\x04\x22\x4d\x18"}},
    Method{"deflate", make<Deflate>, {}},
};

}  // namespace

std::string_view identify(std::string_view head) {
  const auto opens_head = [head](std::string_view signature) {
    return !signature.empty() &&
           std::ranges::equal(signature, head.substr(0, signature.size()),
                              [](char wanted, char found) { return wanted == '?' || wanted == found; });
  };
  for (const Method& method : kMethods) {
    if (std::ranges::any_of(method.signatures, opens_head)) return method.name;
  }
  return {};
}

std::unique_ptr<Codec> make_codec(std::string_view method) {
  return std::ranges::find(kMethods, method, &Method::name)->make();
}

}  // namespace ep::compression

#include "connect/formats/decompress.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "core/base/error.hpp"

namespace ep::formats {
namespace {

// What the two libraries have in common: members that must be whole, and damage that is reported last.
class Decompressor : public Decoder {
 public:
  Decompressor(std::string_view compression, std::string name)
      : compression_(compression), name_(std::move(name)) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  std::size_t decode(std::string_view& in, std::span<char> out) final {
    while (damage_.empty()) {
      if (!in_member_) {
        in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));  // Padding, as tar adds.
        if (in.empty()) return 0;
      }
      const Step step = advance(in, out);
      in.remove_prefix(step.taken);
      in_member_ = !step.ends_member;
      damage_ = step.damage;
      if (step.given > 0 || (in.empty() && damage_.empty())) return step.given;
    }
    throw Failure{fmt::format("{}: the {} data is damaged: {}", name_, compression_, damage_)};
  }

  void finish() const final {
    if (in_member_) throw Failure{fmt::format("{} is cut off: its {} data ends early", name_, compression_)};
  }

 protected:
  struct Step {
    std::size_t taken = 0;
    std::size_t given = 0;
    bool ends_member = false;
    std::string_view damage;
  };

  virtual Step advance(std::string_view in, std::span<char> out) = 0;

 private:
  std::string_view compression_;
  std::string name_;
  bool in_member_ = false;
  std::string damage_;
};

class Gzip final : public Decompressor {
 public:
  explicit Gzip(std::string name) : Decompressor("gzip", std::move(name)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc{};
  }
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Step advance(std::string_view in, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    Step step{.taken = in.size() - stream_.avail_in, .given = out.size() - stream_.avail_out};
    if (result == Z_STREAM_END) {
      step.ends_member = true;
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      step.damage = stream_.msg != nullptr ? stream_.msg : zError(result);
    }
    return step;
  }

  z_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  explicit Zstd(std::string name) : Decompressor("zstd", std::move(name)), stream_(ZSTD_createDStream()) {
    if (stream_ == nullptr) throw std::bad_alloc{};
  }
  ~Zstd() override { ZSTD_freeDStream(stream_); }

 private:
  Step advance(std::string_view in, std::span<char> out) override {
    // A call that fails does not say what it gave before. So it is offered no more than one block, and only
    // once it has given all of the one before.
    in = in.substr(0, filled_output_ ? 0 : wanted_);
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(stream_, &to, &from);
    if (ZSTD_isError(result) != 0) return {.damage = ZSTD_getErrorName(result)};
    filled_output_ = result != 0 && to.pos == to.size;
    wanted_ = result > kBlockHeader ? result - kBlockHeader : 1;
    return {.taken = from.pos, .given = to.pos, .ends_member = result == 0};
  }

  static constexpr std::size_t kBlockHeader = 3;

  ZSTD_DStream* stream_;
  std::size_t wanted_ = 1;
  bool filled_output_ = false;
};

}  // namespace

std::string_view compression_of(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return "gzip";
  // pzstd starts with a skippable frame.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) return "zstd";
  return {};
}

std::unique_ptr<Decoder> make_decompressor(std::string_view compression, std::string name) {
  if (compression == "gzip") return std::make_unique<Gzip>(std::move(name));
  return std::make_unique<Zstd>(std::move(name));
}

}  // namespace ep::formats

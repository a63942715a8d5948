#include "connect/formats/byte_source.hpp"

#include "core/base/buffer.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

class DecodedSource final : public ByteSource {
 public:
  DecodedSource(std::string_view head, std::unique_ptr<ByteSource> rest, std::unique_ptr<Decoder> decoder)
      : source_(std::move(rest)), decoder_(std::move(decoder)) {
    block_.append(head);
    unread_ = block_.view();
  }

  std::optional<std::size_t> read(std::span<char> into) override {
    for (;;) {
      if (const std::size_t size = decoder_->decode(unread_, into); size > 0) return size;
      block_.clear();
      const std::optional<std::size_t> size = source_->read({block_.room(kBlock), kBlock});
      if (size == 0) decoder_->finish();
      unread_ = {block_.data(), size.value_or(0)};
      if (unread_.empty()) return size;
    }
  }

 private:
  static constexpr std::size_t kBlock = 64 * kKiB;

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<Decoder> decoder_;
  Buffer block_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ByteSource> decoded(std::string_view head, std::unique_ptr<ByteSource> rest,
                                    std::unique_ptr<Decoder> decoder) {
  return std::make_unique<DecodedSource>(head, std::move(rest), std::move(decoder));
}

}  // namespace ep::formats

#include "connect/formats/input.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/formats/decompress.hpp"
#include "connect/formats/encoding.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kBlock = 64 * kKiB;  // Stays in the cache while it is worked on.
constexpr std::size_t kMagicSize = 4;
constexpr int kMostDecoders = 3;  // An archive can hold itself.

}  // namespace

Input::Input(std::unique_ptr<ByteSource> source, std::string name)
    : source_(std::move(source)), name_(std::move(name)) {
  // Doubling from here holds a record of 64 MiB and a block without doubling once more.
  buffer_.room(kBlock + (kBlock / 8));
}

Status Input::fill() {
  const std::size_t kept = window_.size();
  if (unwrapped_ && kept < buffer_.size()) buffer_.drop_front(buffer_.size() - kept);
  const Status status = unwrapped_ ? read_block() : unwrap();
  if (unwrapped_) window_ = buffer_.view();
  window_end_ += window_.size() - kept;
  return status;
}

Status Input::read_block() {
  if (ended_) return Status::kEnd;
  try {
    const std::optional<std::size_t> size = source_->read({buffer_.room(kBlock), kBlock});
    if (!size) return Status::kWait;
    buffer_.commit(*size);
    ended_ = size == 0;
  } catch (const Failure& failure) {
    failure_ = failure.what();
    ended_ = true;
  }
  return ended_ ? Status::kEnd : Status::kReady;
}

// Puts decoders before the source until its first bytes are plain.
Status Input::unwrap() {
  while (decoders_ < kMostDecoders) {
    while (buffer_.size() < kMagicSize && !buffer_.view().ends_with('\n') && !ended_) {
      if (read_block() == Status::kWait) return Status::kWait;
    }
    if (const std::string_view compression = compression_of(buffer_.view()); !compression.empty()) {
      add_decoder(compression, make_decompressor(compression, name_));
    } else if (const std::string_view encoding = wide_encoding_of(buffer_.view()); !encoding.empty()) {
      add_decoder(encoding, make_transcoder(encoding));
    } else {
      break;
    }
  }
  unwrapped_ = true;
  return buffer_.empty() ? read_block() : Status::kReady;
}

void Input::add_decoder(std::string_view name, std::unique_ptr<Decoder> decoder) {
  source_ = decoded(buffer_.view(), std::move(source_), std::move(decoder));
  wrapping_ += fmt::format("{}{}", wrapping_.empty() ? "" : ", ", name);
  ++decoders_;
  buffer_.clear();
  ended_ = false;
}

void Input::throw_if_failed() const {
  if (failure_) throw Failure{*failure_};
}

void Input::skip_to(std::uint64_t offset) {
  while (offset > window_end_) {
    consume(window_.size());
    if (unwrapped_ && source_->skip(offset - window_end_)) {
      window_end_ = offset;
    } else if (fill() != Status::kReady) {
      throw_if_failed();
      throw Failure{fmt::format("{} ends before the place that the checkpoint names", name_)};
    }
  }
  consume(offset - std::min(offset, this->offset()));
}

}  // namespace ep::formats

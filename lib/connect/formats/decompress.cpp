#include "connect/formats/decompress.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <new>
#include <thread>

#include "connect/compression/archive.hpp"
#include "core/base/buffer.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

// libarchive reads gzip too, but it does not verify the checksum, so a damaged file would give wrong values.
class Gunzip final : public Decoder {
 public:
  explicit Gunzip(std::string name) : name_(std::move(name)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc{};
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  std::size_t decode(std::string_view& in, std::span<char> out) override {
    while (damage_.empty()) {
      if (!in_member_) {
        in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));  // Padding, as tar adds.
        if (in.empty()) return 0;
      }
      const std::size_t size = inflate_some(in, out);
      if (size > 0 || (in.empty() && damage_.empty())) return size;
    }
    throw Failure{fmt::format("{}: the gzip data is damaged: {}", name_, damage_)};
  }

  void finish() const override {
    if (in_member_) throw Failure{fmt::format("{} is cut off: its gzip data ends early", name_)};
  }

 private:
  std::size_t inflate_some(std::string_view& in, std::span<char> out) {
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = static_cast<uInt>(out.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    in_member_ = result != Z_STREAM_END;
    if (!in_member_) {
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      damage_ = stream_.msg != nullptr ? stream_.msg : zError(result);
    }
    return out.size() - stream_.avail_out;
  }

  std::string name_;
  z_stream stream_{};
  bool in_member_ = false;
  std::string damage_;
};

// libarchive waits for its input, and a ByteSource must never wait. So it runs as a coroutine: on a thread of
// its own, which takes turns with the caller's.
class ArchiveSource final : public ByteSource {
 public:
  ArchiveSource(std::string_view method, std::string_view head, std::unique_ptr<ByteSource> rest,
                std::string name)
      : method_(method), name_(std::move(name)), source_(std::move(rest)) {
    input_.append(head);
    worker_ = std::thread{[this] { work(); }};
  }
  ArchiveSource(const ArchiveSource&) = delete;
  ArchiveSource& operator=(const ArchiveSource&) = delete;
  ~ArchiveSource() override {
    is_closing_ = true;
    if (!is_done_) switch_to(Side::kWorker);
    worker_.join();
  }

  std::optional<std::size_t> read(std::span<char> into) override {
    while (output_.empty() && !is_done_) {
      if (wants_input_) {
        input_.clear();
        const std::optional<std::size_t> size = source_->read({input_.room(kInputSize), kInputSize});
        if (!size) return std::nullopt;
        input_.commit(*size);
        wants_input_ = false;
      }
      switch_to(Side::kWorker);
    }
    if (error_) std::rethrow_exception(error_);
    const std::size_t size = output_.copy(into.data(), into.size());
    output_.remove_prefix(size);
    return size;
  }

 private:
  enum class Side { kCaller, kWorker };
  static constexpr std::size_t kInputSize = 64 * kKiB;

  void work() {
    wait_for_turn(Side::kWorker);
    try {
      compression::Decompressor decompressor{method_, [this] { return supply(); }};
      while (!is_closing_) {
        output_ = decompressor.next();
        // Closing ends the input, which may bring out bytes that nobody will take.
        if (output_.empty() || is_closing_) break;
        switch_to(Side::kCaller);
      }
    } catch (const std::exception& error) {
      error_ = std::make_exception_ptr(
          Failure{fmt::format("{}: the {} data is cut off or damaged: {}", name_, method_, error.what())});
    }
    is_done_ = true;
    give_turn(Side::kCaller);
  }

  std::string_view supply() {
    if (std::exchange(has_supplied_head_, true) && !is_closing_) {
      wants_input_ = true;
      switch_to(Side::kCaller);
    }
    return is_closing_ ? std::string_view{} : input_.view();
  }

  // Lets the other side run until it switches back.
  void switch_to(Side other) {
    give_turn(other);
    wait_for_turn(other == Side::kWorker ? Side::kCaller : Side::kWorker);
  }
  void give_turn(Side side) {
    const std::scoped_lock lock{mutex_};
    turn_ = side;
    turn_changed_.notify_one();
  }
  void wait_for_turn(Side side) {
    std::unique_lock lock{mutex_};
    turn_changed_.wait(lock, [&] { return turn_ == side; });
  }

  std::string_view method_;
  std::string name_;
  std::unique_ptr<ByteSource> source_;

  Buffer input_;
  std::string_view output_;
  std::exception_ptr error_;
  bool has_supplied_head_ = false;
  bool wants_input_ = false;
  bool is_closing_ = false;
  bool is_done_ = false;

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  Side turn_ = Side::kCaller;
  std::thread worker_;
};

}  // namespace

std::string_view compression_of(std::string_view head) {
  return head.starts_with("\x1f\x8b") ? "gzip" : compression::identify(head);
}

std::unique_ptr<ByteSource> decompressed(std::string_view method, std::string_view head,
                                         std::unique_ptr<ByteSource> rest, std::string name) {
  if (method == "gzip") return decoded(head, std::move(rest), std::make_unique<Gunzip>(std::move(name)));
  return std::make_unique<ArchiveSource>(method, head, std::move(rest), std::move(name));
}

}  // namespace ep::formats

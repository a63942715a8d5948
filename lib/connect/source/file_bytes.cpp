#include "connect/source/file_bytes.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>

#include "connect/io/signals.hpp"
#include "core/base/buffer.hpp"
#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/size.hpp"

namespace ep::source {

std::uint64_t fingerprint(const io::File& file, Extent extent, std::uint64_t budget) {
  constexpr std::uint64_t kSample = 32 * kKiB;
  constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  const std::uint64_t sample = std::min(kSample, extent.size());
  const std::uint64_t stride = kSample * (1 + (extent.size() / budget));
  Buffer buffer;
  std::uint64_t hash = extent.size();
  for (std::uint64_t offset = extent.begin; sample > 0; offset += stride) {
    const std::uint64_t last = extent.end - sample;
    const std::size_t size = file.read_at(std::min(offset, last), {buffer.room(sample), sample});
    hash = (hash * kMultiplier) + hash_bytes({buffer.data(), size});
    if (offset >= last) break;
  }
  return hash;
}

std::uint64_t hash_head(const io::File& file, Extent extent) {
  return fingerprint(file, {extent.begin, std::min<std::uint64_t>(extent.end, extent.begin + 4 * kKiB)},
                     kMiB);
}

void fail_as_changed(const std::string& name) {
  throw Failure{fmt::format(
      "{} has changed since the checkpoint; put it back, or remove the checkpoint directory to start anew",
      name)};
}

bool can_read(const io::File& pipe) {
  pollfd request{.fd = pipe.descriptor(), .events = POLLIN};
  return ::poll(&request, 1, 0) > 0;
}

std::optional<std::size_t> ExtentBytes::read(std::span<char> into) {
  if (io::stop_requested()) return std::nullopt;
  into = into.first(std::min<std::uint64_t>(into.size(), extent_.size() - done_));
  const std::size_t size = file_.read_at(extent_.begin + done_, into);
  if (size == 0 && !into.empty()) {
    throw Failure{fmt::format("{} was cut short while it was read", file_.name())};
  }
  done_ += size;
  const bool is_last = size > 0 && done_ == extent_.size();
  if (is_last && head_ && *head_ != hash_head(file_, extent_)) {
    throw Failure{fmt::format("{} was rewritten while it was read", file_.name())};
  }
  return size;
}

bool ExtentBytes::skip(std::uint64_t bytes) {
  if (bytes > extent_.size() - done_) return false;
  done_ += bytes;
  return true;
}

std::optional<std::size_t> PipeBytes::read(std::span<char> into) {
  if (stopped_ || !can_read(file_)) return std::nullopt;
  const std::size_t size = file_.read(into);
  // Ctrl-C also ends whatever writes to the pipe, and that is not the end of the data.
  if (size == 0 && io::stop_requested()) return std::nullopt;
  done_ += size;
  return size;
}

}  // namespace ep::source

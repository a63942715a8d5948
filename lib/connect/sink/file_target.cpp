#include "connect/sink/file_target.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "connect/io/clock.hpp"
#include "connect/io/temporary_folder.hpp"
#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"

namespace ep::sink {
namespace {

// How long a layout may hold rows back, in order to choose its columns, while someone may be waiting for
// them.
constexpr Duration kLongestHeld = std::chrono::milliseconds{400};
// A stream of unknown length that brings this many events in that time is taken for a finite one.
constexpr std::uint64_t kFewestEventsOfReplay = 1000;
// A source shows its progress after a second, and may have started a little earlier than this tool.
constexpr Duration kBeforeProgress = std::chrono::milliseconds{500};

// Text behind compressed data or UTF-16 could not be read again.
void refuse_binary(const io::File& file) {
  std::array<char, 4> bytes{};
  const std::string_view head{bytes.data(), file.read_at(0, bytes)};
  const auto is_binary = [](unsigned char byte) {
    return (byte > 0 && byte < '\t') || byte == 0x1f || byte >= 0xfd;
  };
  if (!std::ranges::any_of(head, is_binary) && !head.starts_with("BZh")) return;
  throw Failure{
      fmt::format("cannot append to {}: it is compressed, or is not text in UTF-8", printable(file.name()))};
}

}  // namespace

FileTarget::FileTarget(Options options)
    : path_(std::move(options.path)), append_(options.append), layout_(std::move(options.layout)) {}

void FileTarget::open() {
  writer_.file() = io::File::prepare_output(path_);
  is_terminal_ = writer_.file().is_terminal();
  if (is_terminal_ && isatty(STDERR_FILENO) == 1) progress_from_ = io::now() + kBeforeProgress;
}

// Otherwise the end of that line would show after a shorter one of ours.
void FileTarget::erase_progress_line() {
  if (progress_from_ && writer_.buffer().empty() && io::now() >= *progress_from_)
    writer_.buffer().append("\x1b[K");
}

// The output's own disk must have room for the rows anyway, whereas /tmp may be memory.
std::string FileTarget::temporary_folder() const {
  if (is_ours() && eaccess(io::parent_of(path_).c_str(), W_OK) == 0) return io::parent_of(path_);
  return io::temporary_folder();
}

void FileTarget::recover(StateReader* saved) {
  if (layout_) layout_->use_log(log_ != nullptr ? *log_ : temporary_log_.emplace(temporary_folder()));
  if (saved == nullptr) writer_.file().create();
  if (saved != nullptr) {
    const std::uint64_t size = saved->number();
    const std::uint64_t expected = saved->number();
    if (layout_) layout_->restore(*saved);
    recent_events_ = layout_ ? 1 : 0;
    if (is_ours()) cut_back(size, expected);
  } else if (is_ours() && append_) {
    finish_last_line();
  } else if (is_ours()) {
    writer_.file().truncate(0);
  }
  // If the file is truncated to rotate it, writing at the old offset would leave a run of zeros.
  if (is_ours()) writer_.file().append_only();
}

void FileTarget::finish_last_line() {
  const std::uint64_t size = writer_.file().size();
  char last = '\n';
  if (size > 0) {
    const io::File file = io::File::open_input(writer_.file().name());
    refuse_binary(file);
    file.read_at(size - 1, {&last, 1});
  }
  if (last != '\n') writer_.buffer().push_back('\n');
}

// Of the last bytes before `size`: enough to notice that the file is no longer the one we wrote.
std::uint64_t FileTarget::fingerprint(std::uint64_t size) const {
  std::array<char, 4 * kKiB> tail;
  const std::size_t wanted = std::min<std::uint64_t>(size, tail.size());
  const io::File file = io::File::open_input(writer_.file().name());
  return hash_bytes({tail.data(), file.read_at(size - wanted, {tail.data(), wanted})});
}

void FileTarget::cut_back(std::uint64_t size, std::uint64_t expected_fingerprint) {
  io::File& file = writer_.file();
  if (size == 0) file.create();
  if (file.descriptor() < 0 || file.size() < size || fingerprint(size) != expected_fingerprint) {
    throw Failure{
        fmt::format("the output {} has changed: it no longer holds the {} written up to the checkpoint. "
                    "Restore it, or remove the checkpoint directory to start afresh",
                    printable(file.name()), count_of(size, "byte"))};
  }
  file.truncate(size);
}

void FileTarget::write(const Event& event) {
  erase_progress_line();
  if (layout_) {
    layout_->append(output_, event);
    ++recent_events_;
  } else {
    writer_.buffer().append(event.object);
    writer_.buffer().push_back('\n');
  }
  writer_.flush_if_full();
}

void FileTarget::flush() {
  const bool is_awaited = is_terminal_ || pace_ != Pace::kFinite;
  if (!is_awaited) release_due_.reset();
  if (is_awaited && recent_events_ > 0 && !release_due_) release_due_ = io::now() + kLongestHeld;
  if (release_due_ && *release_due_ <= io::now()) {
    if (pace_ == Pace::kUnknown && !is_terminal_ && recent_events_ >= kFewestEventsOfReplay) {
      recent_events_ = 1;
      release_due_ = io::now() + kLongestHeld;
    } else {
      release();
    }
  }
  writer_.flush();
}

void FileTarget::release() {
  erase_progress_line();
  if (layout_) layout_->release(output_);
  recent_events_ = 0;
  release_due_.reset();
}

std::function<void()> FileTarget::prepare(std::uint64_t /*barrier*/, StateWriter& out) {
  writer_.flush();
  const std::uint64_t size = is_ours() ? writer_.file().size() : 0;
  out.number(size);
  out.number(is_ours() ? fingerprint(size) : 0);
  if (layout_) layout_->save(out);
  if (!writer_.file().is_regular()) return nullptr;
  return [this] { writer_.file().sync(); };
}

void FileTarget::close() {
  erase_progress_line();
  if (layout_) layout_->finish(output_);
  writer_.close();
}

}  // namespace ep::sink

#include "connect/source/look_ahead.hpp"

#include <future>

#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::source {
namespace {

constexpr int kMessagesPerStretch = 1024;
constexpr std::uint64_t kWorthTwoThreads = 4 * kMiB;

// One pass, over the file or over its second half.
class Pass {
 public:
  Pass(const io::File& file, Extent extent, EventMaker& maker, const LookAhead& wanted)
      : Pass(std::make_unique<ExtentBytes>(file, extent), file.name(), maker, wanted) {}

  // Reads some messages, but starts none at or past the offset `until`. Returns false if there is no more to
  // learn.
  bool read_stretch(std::uint64_t until = UINT64_MAX) {
    for (int left = kMessagesPerStretch; left > 0 && reader.input().offset() < until; --left) {
      if (!read_message() || !take_message()) return false;
    }
    return !io::stop_requested();
  }

  const FileBytes& bytes;
  formats::FileReader reader;
  WatermarkPlan::Builder times;
  Partitions partitions;
  std::uint64_t messages = 0;
  bool is_cut = false;

 private:
  Pass(std::unique_ptr<FileBytes> source, const std::string& name, EventMaker& maker, const LookAhead& wanted)
      : bytes(*source),
        reader(std::move(source), name, wanted.reading),
        times(wanted.most_steps),
        maker_(maker),
        wanted_(wanted) {}

  bool read_message() {
    try {
      return reader.next(message_) == formats::Status::kReady;
    } catch (const Failure&) {
      is_cut = true;
      return false;
    }
  }

  bool take_message() {
    if (const Control* control = message_.control) {
      if (!wanted_.in_saved_streams) return false;
      is_cut |= control->kind == Control::Kind::kEnd && control->ending == Ending::kStopped;
    }
    if (wanted_.for_partitions && message_.partition) ++partitions.of(message_).messages_left;
    if (wanted_.for_times && !maker_.events_lack_time()) {
      if (const auto time = maker_.peek_time(message_)) times.add(messages, *time);
      ++messages;
      return true;
    }
    // A file whose first good message has no partition is no dump.
    return wanted_.for_partitions && (!partitions.empty() || !message_.problem.empty());
  }

  EventMaker& maker_;
  const LookAhead& wanted_;
  formats::Message message_;
};

// The offset in `extent` of the first line past its middle.
std::optional<std::uint64_t> middle_line(const io::File& file, Extent extent) {
  Buffer buffer;
  const std::uint64_t middle = extent.size() / 2;
  const std::size_t size = file.read_at(extent.begin + middle, {buffer.room(kMiB), kMiB});
  const std::size_t newline = std::string_view{buffer.data(), size}.find("}\n{");
  const std::size_t crlf = std::string_view{buffer.data(), std::min(size, newline)}.find("}\r\n{");
  if (crlf != std::string_view::npos) return middle + crlf + 3;
  return newline == std::string_view::npos ? std::nullopt : std::optional{middle + newline + 2};
}

// Leaves the second half of JSON Lines to another thread. Returns false if the middle turns out not to be
// where `first` would have begun a record, in which case that has to go on by itself.
bool read_in_halves(Pass& first, const io::File& file, Extent extent, const EventMaker& maker,
                    const LookAhead& wanted) {
  const std::optional<std::uint64_t> middle = middle_line(file, extent);
  if (!middle) return false;
  EventMaker other_maker{maker.options()};
  StateWriter state;
  maker.save(state);
  StateReader saved{state.bytes()};
  other_maker.restore(saved);
  Pass second{file, extent, other_maker, wanted};
  second.reader.jump_to_line(*middle);

  std::future<void> second_done = std::async([&] {
    while (second.read_stretch()) {
    }
  });
  while (first.reader.input().offset() < *middle && first.read_stretch(*middle)) {
    wanted.on_progress(2 * first.bytes.done());
  }
  second_done.get();
  if (first.reader.input().offset() != *middle || !first.reader.is_between_plain_lines()) return false;
  first.times.append(second.times, first.messages);
  first.is_cut = second.is_cut;
  return true;
}

}  // namespace

Outlook look_ahead(const io::File& file, Extent extent, EventMaker& maker, const LookAhead& wanted) {
  Pass pass{file, extent, maker, wanted};
  bool more = pass.read_stretch();
  if (more && extent.size() >= kWorthTwoThreads && pass.reader.is_between_plain_lines() &&
      maker.can_peek_anywhere()) {
    more = !read_in_halves(pass, file, extent, maker, wanted);
  }
  while (more && pass.read_stretch()) wanted.on_progress(pass.bytes.done());
  maker.rewind();
  return {pass.times.build(), std::move(pass.partitions), pass.is_cut};
}

}  // namespace ep::source

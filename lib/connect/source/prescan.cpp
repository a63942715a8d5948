#include "connect/source/prescan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "connect/io/clock.hpp"
#include "connect/source/maker_replica.hpp"
#include "connect/source/stray_times.hpp"
#include "core/base/error.hpp"

namespace ep::source {
namespace {

// Counts how each time differs from the one before.
struct Directions {
  std::optional<EventTime> last;
  std::uint64_t up = 0;
  std::uint64_t down = 0;
  std::uint64_t all = 0;

  void add(EventTime time) {
    if (last) {
      up += time > *last ? 1 : 0;
      down += time < *last ? 1 : 0;
      ++all;
    }
    last = time;
  }
  void append(const Directions& later) {
    up += later.up;
    down += later.down;
    all += later.all;
  }
  bool has_reversed_ties() const { return down > 1 && 20 * up < down && all > up + down; }
};

// One pass over the file, or over a part of it.
class Pass {
 public:
  Pass(const io::File& file, Extent extent, EventMaker& maker, const PrescanOptions& options,
       std::size_t most_steps)
      : Pass(std::make_unique<ExtentBytes>(file, extent), file.name(), maker, options, most_steps) {}

  // Reads some messages, but starts none at or past the offset `until`. Returns false if it has got there, or
  // if there is no more to learn.
  bool read_some(std::uint64_t until = UINT64_MAX) {
    constexpr std::uint64_t kMessages = 1024;
    if (!options_.for_times) reader.skip_payloads();
    for (const std::uint64_t last = messages + kMessages; messages < last;) {
      if (is_done || reader.input().offset() >= until) return false;
      is_done = !read_message() || !take_message() || !take_following_lines(until);
    }
    return !is_done;
  }

  void append(const Pass& later) {
    times.append(later.times, messages);
    directions.append(later.directions);
    partitions.add(later.partitions);
    messages += later.messages;
    is_torn = later.is_torn;
    is_cut = later.is_cut;
  }

  const FileBytes& bytes;
  formats::FileReader reader;
  WatermarkPlan::Builder times;
  Directions directions;
  Partitions partitions;
  std::uint64_t messages = 0;
  bool is_done = false;
  bool is_torn = false;
  bool is_cut = false;

 private:
  Pass(std::unique_ptr<FileBytes> source, const std::string& name, EventMaker& maker,
       const PrescanOptions& options, std::size_t most_steps)
      : bytes(*source),
        reader(std::move(source), name, options.reading),
        times(most_steps),
        maker_(maker),
        options_(options) {
    times.set_strays_after(StrayTimes{EventTime{io::now().time_since_epoch()}}.tomorrow());
  }

  void add_time(std::uint64_t position, EventTime time) {
    times.add(position, time);
    directions.add(time);
  }

  bool read_message() {
    try {
      return reader.next(message_) == formats::Status::kReady;
    } catch (const Failure&) {
      is_cut = true;
      return false;
    }
  }

  bool take_following_lines(std::uint64_t until) {
    if (reader.input().offset() + reader.input().bytes().size() > until) return true;
    const auto lines = std::span{lines_}.first(reader.following_lines(lines_));
    const std::size_t peeked = options_.for_times ? maker_.peek_times(message_, lines, peeked_times_) : 0;
    for (const EventTime time : std::span{peeked_times_}.first(peeked)) add_time(messages++, time);
    return std::ranges::all_of(lines.subspan(peeked), [&](std::string_view line) {
      message_.move_to_next_line(line);
      return take_message();
    });
  }

  [[gnu::always_inline]] bool take_message() {
    const std::uint64_t position = messages++;
    is_torn = message_.problem == formats::kCutOff;
    if (const Control* control = message_.control) {
      if (!options_.in_saved_streams) return false;
      is_cut |= control->kind == Control::Kind::kEnd && control->ending == Ending::kStopped;
    }
    if (options_.for_partitions && message_.partition) ++partitions.of(message_).messages_left;
    if (options_.for_times && !maker_.events_lack_time()) {
      // The lines that continue a record of the part before are covered by that part's last step.
      const EventTime time = maker_.peek_time(message_).value_or(kEndOfTime);
      if (time != kEndOfTime) add_time(position, time);
      return true;
    }
    // A file whose first good message has no partition is no dump.
    return options_.for_partitions && (!partitions.empty() || !message_.problem.empty());
  }

  EventMaker& maker_;
  const PrescanOptions& options_;
  formats::Message message_;
  static constexpr std::size_t kLinesAtOnce = 128;
  std::array<std::string_view, kLinesAtOnce> lines_;
  std::array<EventTime, kLinesAtOnce> peeked_times_;
};

// The offsets at which parts of about equal size begin, each after a line break. The first is `from`.
std::vector<std::uint64_t> divide(const io::File& file, Extent extent, std::uint64_t from) {
  constexpr std::uint64_t kLeastPart = 2 * kMiB;
  constexpr std::uint64_t kMostParts = 16;
  constexpr std::size_t kSearched = 256 * kKiB;
  const std::uint64_t size = extent.size() - from;
  const std::uint64_t parts = std::min(size / kLeastPart, kMostParts);
  std::vector<std::uint64_t> starts{from};
  Buffer buffer;
  for (std::uint64_t part = 1; part < parts; ++part) {
    const std::uint64_t near = from + (size / parts * part);
    const std::size_t read = file.read_at(extent.begin + near, {buffer.room(kSearched), kSearched});
    const std::size_t newline = std::string_view{buffer.data(), read}.find('\n');
    if (newline != std::string_view::npos) starts.push_back(near + newline + 1);
  }
  return starts;
}

// Reads the rest of a file of lines in parts, side by side. Returns false if a part turns out not to begin
// where the one before ends a record. Then `first` has to go on by itself.
bool read_in_parts(Pass& first, const io::File& file, Extent extent, const EventMaker& maker,
                   const PrescanOptions& options, ThreadPool& pool) {
  const std::vector<std::uint64_t> starts = divide(file, extent, first.reader.input().offset());
  if (starts.size() == 1) return false;
  std::vector<std::unique_ptr<EventMaker>> replicas;
  std::vector<std::unique_ptr<Pass>> later;
  for (const std::uint64_t start : std::span{starts}.subspan(1)) {
    EventMaker& own_maker = *replicas.emplace_back(replicate(maker));
    own_maker.start_anywhere(file.name());
    later.push_back(std::make_unique<Pass>(file, extent, own_maker, options, options.most_steps / 4));
    later.back()->reader.jump_to_line(first.reader, start);
  }
  const auto pass_of = [&](std::size_t part) -> Pass& { return part == 0 ? first : *later[part - 1]; };

  std::atomic<std::uint64_t> done = starts.front();
  pool.for_each(starts.size(), [&, caller = std::this_thread::get_id()](std::size_t part) {
    Pass& pass = pass_of(part);
    const std::uint64_t end = part + 1 < starts.size() ? starts[part + 1] : UINT64_MAX;
    for (std::uint64_t counted = starts[part]; pass.read_some(end);) {
      const std::uint64_t offset = pass.reader.input().offset();
      done += offset - std::exchange(counted, offset);
      if (std::this_thread::get_id() == caller) options.on_progress(done);
    }
  });

  for (std::size_t part = 1; part < starts.size(); ++part) {
    const formats::FileReader& before = pass_of(part - 1).reader;
    if (before.input().offset() != starts[part] || !before.is_between_plain_lines()) return false;
    if (pass_of(part).partitions.is_full()) return false;
  }
  for (const std::unique_ptr<Pass>& pass : later) first.append(*pass);
  return true;
}

}  // namespace

PrescanResult prescan(const io::File& file, Extent extent, EventMaker& maker, const PrescanOptions& options,
                      ThreadPool& pool) {
  Pass pass{file, extent, maker, options, options.most_steps};
  bool more = pass.read_some();
  if (more && pass.reader.is_between_plain_lines() && (!options.for_times || maker.can_peek_anywhere())) {
    more = !read_in_parts(pass, file, extent, maker, options, pool);
  }
  while (more && pass.read_some()) options.on_progress(pass.bytes.done());
  maker.rewind();
  // The writer was stopped in the middle of a line, and what it had still to write is as much out of order as
  // the rest.
  if (pass.is_torn && pass.times.newest() != kBeginningOfTime) {
    pass.times.add(pass.messages, pass.times.newest() - std::max(pass.times.disorder(), kLiveLateness));
  }
  return {pass.times.build(), std::move(pass.partitions), pass.is_torn, pass.is_cut,
          pass.directions.has_reversed_ties()};
}

}  // namespace ep::source

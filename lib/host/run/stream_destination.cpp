#include "host/run/stream_destination.hpp"

#include <algorithm>
#include <array>

#include "core/base/error.hpp"

namespace ep::run {
namespace {

// The offset just after the last newline before `end`, or 0.
std::uint64_t line_start_before(const io::File& file, std::uint64_t end) {
  std::array<char, 4 * kKiB> block;
  while (end > 0) {
    const std::size_t size = std::min<std::uint64_t>(end, block.size());
    end -= size;
    const std::string_view text{block.data(), file.read_at(end, {block.data(), size})};
    if (const std::size_t newline = text.rfind('\n'); newline != std::string_view::npos)
      return end + newline + 1;
  }
  return 0;
}

std::uint64_t size_without_ending(const io::File& file) {
  constexpr std::string_view kEnd = R"({"_ep":{"control":"end")";
  const std::uint64_t whole = line_start_before(file, file.size());
  if (whole == 0) return 0;
  const std::uint64_t last = line_start_before(file, whole - 1);
  std::array<char, kEnd.size()> opening;
  return std::string_view{opening.data(), file.read_at(last, opening)} == kEnd ? last : whole;
}

}  // namespace

std::optional<Control> branch_start(std::optional<Control> start, std::size_t branch) {
  if (branch == 0 || !start || !start->origin) return start;
  for (std::string* name : {&start->origin->upstream, &start->origin->fingerprint})
    *name += '/' + std::to_string(branch);
  return start;
}

void announce_failure(const std::string& path) {
  Buffer line;
  RecordWriter{}.append(line, Control{.kind = Control::Kind::kStart, .failed = true});
  try {
    std::optional<io::File> file =
        io::names_stdout(path) ? io::File::open_output(path) : io::File::open_fifo(path, kTimeToConnect);
    if (file && !file->is_terminal() && (!file->is_regular() || file->size() == 0)) file->write(line.view());
  } catch (const Failure&) {
    // Ignored: nobody is left to tell, and the other outputs must still have their turn.
  }
}

bool empty_or_continue(io::File& file, const std::optional<Control>& start) {
  if (!file.is_regular() || file.is_standard()) return false;
  file.create();
  const std::uint64_t kept = is_resumed(start) ? size_without_ending(io::File::open_input(file.name())) : 0;
  file.truncate(kept);
  file.append_only();
  return kept > 0;
}

void StreamDestination::begin(const std::optional<Control>& start) {
  if (is_stdout()) exit_.begin(start);
  if (!is_archive(writer_.file())) write_start(start);
}

void StreamDestination::activate(const std::optional<Control>& start) {
  is_active_ = true;
  if (is_archive(writer_.file()) && !empty_or_continue(writer_.file(), start)) write_start(start);
}

void StreamDestination::write_start(const std::optional<Control>& start) {
  if (!start) return;
  Control record = *start;
  if (is_archive(writer_.file())) record.origin.reset();
  write(record);
  flush();
}

void StreamDestination::abandon() { announce_failure(is_stdout() ? "-" : writer_.file().name()); }

void StreamDestination::write(const Control& control) {
  const bool is_checkpoint = control.kind == Control::Kind::kCheckpoint;
  if (is_archive(writer_.file()) && (is_checkpoint || !is_active_)) return;
  if (is_checkpoint) {
    flush();
    exit_.on_checkpoint(writer_.file(), control.id);
  }
  records_.append(writer_.buffer(), control);
  writer_.flush_if_full();
  if (control.kind == Control::Kind::kEnd) ending_ = control.ending;
}

void StreamDestination::close() {
  flush();
  if (ending_) exit_.on_end(writer_.file(), has_events_);
  writer_.close();
  if (ending_) exit_.on_closed(*ending_);
}

}  // namespace ep::run

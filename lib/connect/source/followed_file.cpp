#include "connect/source/followed_file.hpp"

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::source {
namespace {

using formats::Status;

// The source has fallen behind if it has not looked at the file for this long, or finds this much to read.
constexpr Duration kLongAway = std::chrono::seconds{1};
constexpr std::uint64_t kBacklogBytes = 64 * kKiB;
constexpr std::size_t kBacklogSteps = 4096;

}  // namespace

// A run that resumes may find that the log has been rotated, and has not been written since.
void FollowedFile::measure() {
  if (!is_named_) return;
  if (context_.checkpoints && !RotatedFiles{path_, shared_.registry.directories}.list({}).empty()) return;
  io::File::open_input(path_);
}

void FollowedFile::begin() {
  join();
  log_.begin();
}

void FollowedFile::survey(const Surveyor& visit) {
  for (const std::unique_ptr<Generation>& generation : log_.generations()) visit(*generation->fork());
}

void FollowedFile::skip_to_end() {
  for (const std::unique_ptr<Generation>& generation : log_.generations()) generation->skip_to_end();
}

void FollowedFile::start() {
  poll();
  reading_ = 0;
  begin_backlog();
}

Status FollowedFile::next(formats::Message& message, SplitId& split) {
  do {
    if (needs_scan_) scan_backlog();
    if (needs_scan_) return Status::kWait;
    if (read_round(message) == Status::kReady) {
      follow_plan();
      ++messages_;
      split = split_of(message);
      return Status::kReady;
    }
    if (io::stop_requested()) return Status::kWait;
  } while (look_for_news());

  end_backlog();
  if (!is_named_ && log_.is_gone()) {
    finish();
    return Status::kEnd;
  }
  if (!caught_up_) {
    warn_of_unknown_lines();
    note_read_to_end(ProcessingTime{log_.written_at()});
  }
  return Status::kWait;
}

void FollowedFile::warn_of_unknown_lines() {
  if (reader_ == nullptr || !reader_->has_unknown_lines() || std::exchange(has_warned_, true)) return;
  listener().warn("the lines of " + name_ +
                  " are held back until their format can be told; --describe suggests how to read them");
}

// Says kWait when every generation has been read as far as it went at the last poll.
Status FollowedFile::read_round(formats::Message& message) {
  while (reading_ < log_.generations().size()) {
    Generation& generation = *log_.generations()[reading_];
    if (reader_ != &generation.reader()) message = {};
    reader_ = nullptr;
    Status status = Status::kEnd;
    try {
      status = generation.next(message);
    } catch (const Failure& failure) {
      // Rotation may well cut a file off in the middle of a record.
      if (!generation.is_closed()) throw;
      if (generation.reader().input().has_failed()) {
        listener().report_missing(failure.what());
      } else {
        listener().warn(failure.what());
      }
    }
    if (status != Status::kEnd) reader_ = &generation.reader();
    if (status == Status::kReady) return status;
    if (status == Status::kEnd) {
      log_.remove(reading_);
    } else {
      // The plan counts on the messages that an overwritten file has lost, so the round ends here.
      reading_ = generation.is_overwritten() ? log_.generations().size() : reading_ + 1;
    }
  }
  return Status::kWait;
}

bool FollowedFile::look_for_news() {
  const ProcessingTime now = io::now();
  const bool was_away = now - std::exchange(polled_at_, now) > kLongAway;
  const auto has_record_due = [](const auto& generation) { return generation->reader().has_record_due(); };
  if (!log_.refresh(was_away) && std::ranges::none_of(log_.generations(), has_record_due)) {
    return !is_named_ && log_.is_gone() && std::exchange(caught_up_, false);
  }
  if (log_.was_rotated()) reader_ = nullptr;
  if (caught_up_) set_caught_up(false);
  reading_ = 0;
  std::uint64_t unread = 0;
  for (const std::unique_ptr<Generation>& generation : log_.generations()) unread += generation->unread();
  if (was_away || unread > kBacklogBytes || (is_in_backlog_ && log_.was_rotated())) {
    begin_backlog();
  } else {
    end_backlog();
  }
  return true;
}

void FollowedFile::begin_backlog() {
  if (!context_.has_lateness) return;
  is_in_backlog_ = needs_scan_ = true;
  time_ = kBeginningOfTime;
  for_each_split([&](SplitId split) { listener().begin_backlog(split); });
}

bool FollowedFile::look_ahead() {
  if (!needs_scan_) return false;
  scan_backlog();
  if (needs_scan_) return false;
  follow_plan();
  return true;
}

void FollowedFile::scan_backlog() {
  shared_.scanner.restart();
  WatermarkPlan::Builder times{kBacklogSteps};
  std::uint64_t position = messages_;
  for (const std::unique_ptr<Generation>& generation : log_.generations()) {
    try {
      if (!scan(*generation->fork(), times, position)) break;
    } catch (const Failure&) {
      // Ignored: the run will get to the same place, and report it.
    }
  }
  if (io::stop_requested()) return;
  needs_scan_ = false;
  // A partition that the scan has found has a new split.
  for_each_split([&](SplitId split) { listener().begin_backlog(split); });
  // If the scan was cut short, it knows nothing of the rest, and the next poll starts another.
  const auto is_overwritten = [](const auto& generation) { return generation->is_overwritten(); };
  plan_ = std::ranges::any_of(log_.generations(), is_overwritten) ? WatermarkPlan{} : times.build();
}

// Returns false if there is nothing to learn from this input.
bool FollowedFile::scan(formats::FileReader& reader, WatermarkPlan::Builder& times, std::uint64_t& position) {
  for (formats::Message message; reader.next(message) == Status::kReady; ++position) {
    const bool is_saved_stream = message.control != nullptr || message.event != nullptr;
    if (shared_.scanner.events_lack_time() || (is_saved_stream && !shared_.scans_saved_streams)) return false;
    split_of(message);
    if (const std::optional<EventTime> time = shared_.scanner.time_of(message)) times.add(position, *time);
  }
  return true;
}

void FollowedFile::follow_plan() {
  const std::optional<EventTime> time = plan_.take(messages_);
  if (!time) return;
  time_ = *time;
  if (partitions_.empty()) return listener().promise(split_, time_);
  for_each_split([&](SplitId split) { listener().limit_backlog(split, time_); });
}

void FollowedFile::end_backlog() {
  if (!std::exchange(is_in_backlog_, false)) return;
  plan_ = {};
  time_ = kBeginningOfTime;
  for_each_split([&](SplitId split) { listener().end_backlog(split); });
}

void FollowedFile::save(StateWriter& out) const {
  out.number(split_);
  out.number(messages_);
  partitions_.save(out);
  log_.save(out);
}

void FollowedFile::restore(StateReader& in) {
  if (in.version() == 1) return restore_format_1(in);
  split_ = in.number();
  messages_ = in.number();
  partitions_.restore(in);
  log_.restore(in, is_named_ && path_ != "-");
}

void FollowedFile::restore_format_1(StateReader& in) {
  const Extent extent{in.number(), in.number()};
  const std::uint64_t hash = in.number();
  split_ = in.number();
  messages_ = in.number();
  in.time();
  WatermarkPlan{}.restore(in);
  partitions_.restore(in);
  if (in.flag() || in.flag()) StateReader::fail();  // Neither a partition nor the file ever ended.
  log_.restore_single(extent, hash, in.flag() ? &in : nullptr);
}

}  // namespace ep::source

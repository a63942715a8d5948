#include "connect/source/file_feed.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <tuple>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

using formats::Status;

constexpr std::uint64_t kMessagesPerTurn = 256;
constexpr std::size_t kForecastSteps = 8192;  // Of all files together, but each gets a few.
constexpr std::size_t kLeastForecastSteps = 8;
// Files that overlap in time are read side by side, up to this many. A compressed one counts as several.
constexpr std::size_t kMostOpen = 200;
constexpr std::size_t kWeightOfCompressed = 8;
constexpr Duration kBetweenLooksAtFollowed = std::chrono::milliseconds{25};
constexpr Duration kPatience = std::chrono::seconds{1};

std::size_t most_open() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::min<rlim_t>(limit.rlim_cur / 2, kMostOpen)
                                                 : kMostOpen;
}

}  // namespace

FileFeed::FileFeed(const FileOptions& files, const Options& options, EventMaker& maker)
    : options_(options), maker_(maker), may_look_ahead_(files.look_ahead), announced_(files.paths.size()) {
  const Lateness::Kind lateness = options.timing.lateness.kind;
  context_ = {.reading = {files.format, options.events.limits},
              .follow = files.follow,
              .checkpoints = files.checkpoints,
              .has_lateness = lateness == Lateness::Kind::kDuration ||
                              (files.follow && lateness != Lateness::Kind::kAll)};
  for (const std::string& path : files.paths) {
    files_.emplace_back(path, context_);
    has_pipe_ = has_pipe_ || io::can_be_read_only_once(path);
  }
  is_patient_ = has_pipe_ && !context_.has_lateness;
}

void FileFeed::measure() {
  for (InputFile& file : files_) file.measure();
}

void FileFeed::open(FeedListener& listener, StateReader* position) {
  context_.listener = &listener;
  if (position != nullptr) {
    restore(*position);
  } else {
    for (InputFile& file : files_) file.begin();
    current_ = files_.size() - 1;
    look_ahead();
  }
  line_up();
}

void FileFeed::look_ahead() {
  if (!may_look_ahead_ || options_.timing.lateness.kind == Lateness::Kind::kAll) return;
  std::uint64_t before = 0;
  const LookAhead wanted{
      // With a lateness, times only tell which of several files is behind.
      .for_times = !takes_turns() && (!context_.has_lateness || files_.size() > 1),
      .for_partitions = context_.has_lateness,
      .in_saved_streams = options_.retimes_streams(),
      .most_steps = std::max(kForecastSteps / files_.size(), kLeastForecastSteps),
      .reading = context_.reading,
      .on_progress =
          [&](std::uint64_t bytes) {
            looked_ahead_ = before + bytes;
            context_.listener->still_opening();
          },
  };
  for (InputFile& file : files_) {
    if (io::stop_requested() || !(wanted.for_times || wanted.for_partitions)) break;
    wanted.on_progress(0);
    file.look_ahead(maker_, wanted);
    before += file.size();
  }
  looked_ahead_.reset();
}

void FileFeed::line_up() {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (files_[i].is_finished()) continue;
    if (takes_turns() && !files_[i].is_open()) files_[i].open();
    (files_[i].is_open() ? reading_ : waiting_).push_back(i);
  }
  std::sort(waiting_.begin(), waiting_.end(), [&](std::size_t a, std::size_t b) {
    return std::tuple{files_[a].time(), a} > std::tuple{files_[b].time(), b};
  });
}

Feed::Result FileFeed::next(formats::Message& message, Lane& lane) {
  for (std::size_t empty = 0; !reading_.empty() || !waiting_.empty();) {
    if (left_in_turn_ == 0) choose_next();
    const Status status = read(message, lane);
    if (status == Status::kReady) {
      --left_in_turn_;
      patient_until_.reset();
      return Result::kMessage;
    }
    if (status == Status::kEnd) {
      retire_current();
      empty = 0;
      continue;
    }
    if (stays_with_current()) return nothing_yet();
    left_in_turn_ = 0;
    if (++empty >= reading_.size()) return nothing_yet();
  }
  if (failure_) throw Failure{*failure_};
  return Result::kFinished;
}

// A file that fails midway costs the others nothing, but holds the watermark back, and fails the run at its
// end.
inline Status FileFeed::read(formats::Message& message, Lane& lane) {
  InputFile& file = files_[current_];
  if (last_read_ != current_) message = {};
  last_read_ = current_;
  try {
    const Status status = file.next(message, lane);
    if (status == Status::kReady && !announced_[current_] && message.payload && message.problem.empty()) {
      announce(file);
    }
    return status;
  } catch (const Failure& failure) {
    if (file.messages_read() == 0 || context_.follow || (has_pipe_ && context_.has_lateness)) throw;
    if (failure_) context_.listener->warn(*failure_);
    failure_ = failure.what();
    return Status::kEnd;
  }
}

[[gnu::noinline]] void FileFeed::announce(const InputFile& file) {
  announced_[current_] = true;
  if (file.is_dump() && announced_formats_.insert(file.description()).second) {
    context_.listener->warn(fmt::format("reading {} as {}", file.name(), file.description()));
  }
}

void FileFeed::retire_current() {
  std::erase(reading_, current_);
  left_in_turn_ = 0;
  patient_until_.reset();
}

void FileFeed::choose_next() {
  left_in_turn_ = options_.timing.speed ? 1 : kMessagesPerTurn;
  if (!takes_turns()) return choose_furthest_behind();
  const auto after = std::upper_bound(reading_.begin(), reading_.end(), current_);
  current_ = is_patient_ || after == reading_.end() ? reading_.front() : *after;
}

// So the tools downstream have the least to hold. Ties go to the file that was named first.
void FileFeed::choose_furthest_behind() {
  const auto is_behind = [&](std::size_t a, std::size_t b) {
    return std::tuple{files_[a].time(), a} < std::tuple{files_[b].time(), b};
  };
  if (!reading_.empty()) current_ = *std::min_element(reading_.begin(), reading_.end(), is_behind);
  if (waiting_.empty()) return;
  if (!reading_.empty()) {
    std::size_t weight = 0;
    for (const std::size_t i : reading_) weight += files_[i].is_compressed() ? kWeightOfCompressed : 1;
    if (!is_behind(waiting_.back(), current_) || weight >= most_open()) return;
  }
  current_ = waiting_.back();
  waiting_.pop_back();
  files_[current_].open();
  reading_.insert(std::upper_bound(reading_.begin(), reading_.end(), current_), current_);
}

// The order of a replay should not depend on scheduling. But pipes may be branches of one `tee`.
bool FileFeed::stays_with_current() {
  if (!is_patient_ || reading_.size() == 1) return false;
  if (!patient_until_) patient_until_ = io::now() + kPatience;
  is_patient_ = io::now() < *patient_until_;
  return is_patient_;
}

Feed::Result FileFeed::nothing_yet() {
  descriptors_.clear();
  for (const std::size_t i : reading_) {
    const InputFile& file = files_[i];
    if (file.is_pipe() && (!is_patient_ || i == current_)) descriptors_.push_back(file.descriptor());
    if (draining_ && file.bytes_left_over() > 1) {
      context_.listener->warn(fmt::format("{}: stopped in the middle of a record", file.name()));
    }
  }
  return Result::kNothingYet;
}

std::optional<ProcessingTime> FileFeed::deadline() const {
  if (context_.follow) return io::now() + kBetweenLooksAtFollowed;
  return is_patient_ ? patient_until_ : std::nullopt;
}

// What is left of a regular file is still there.
bool FileFeed::drain() {
  std::erase_if(reading_, [&](std::size_t i) { return !files_[i].is_pipe(); });
  for (const std::size_t i : reading_) files_[i].stop();
  draining_ = true;
  is_patient_ = false;
  left_in_turn_ = 0;
  return !reading_.empty();
}

void FileFeed::save(StateWriter& position) const {
  position.number(files_.size());
  position.number(current_);
  position.number(left_in_turn_);
  for (const InputFile& file : files_) file.save(position);
}

void FileFeed::restore(StateReader& position) {
  if (position.number() != files_.size()) throw Failure{"the checkpoint is of another list of files"};
  current_ = position.index(files_.size());
  left_in_turn_ = position.number();
  for (InputFile& file : files_) file.restore(position);
  if (left_in_turn_ > 0 && !files_[current_].is_open()) StateReader::fail();
}

std::string FileFeed::description() const {
  std::set<std::string> formats;
  for (const InputFile& file : files_) {
    if (file.messages_read() > 0) formats.insert(file.description());
  }
  std::string text;
  for (const std::string& format : formats) text += (text.empty() ? "" : "; ") + format;
  if (text.empty()) text = "empty";
  return files_.size() == 1 ? text : fmt::format("{}, in {}", text, count_of(files_.size(), "file"));
}

std::optional<Feed::Progress> FileFeed::progress() const {
  if (takes_turns()) return std::nullopt;
  Progress progress;
  for (const InputFile& file : files_) {
    progress.done += file.bytes_read();
    progress.total += file.size();
  }
  progress.done = looked_ahead_.value_or(progress.done);
  return progress;
}

}  // namespace ep::source

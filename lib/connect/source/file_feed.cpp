#include "connect/source/file_feed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/formats/table/layout.hpp"
#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

using formats::Status;

constexpr std::uint64_t kMessagesPerTurn = 256;
constexpr Duration kBetweenPollsOfFiles = std::chrono::milliseconds{25};
constexpr Duration kBetweenPollsOfPipes = std::chrono::milliseconds{1};
constexpr Duration kBetweenListings = std::chrono::milliseconds{500};
constexpr Duration kPipeTimeout = std::chrono::seconds{1};

// When to do again what began at `began`. With many files, it may take no more than a fifth of the time.
ProcessingTime due_after(ProcessingTime began, Duration interval) {
  const ProcessingTime now = io::now();
  return now + std::max(interval, std::min<Duration>(4 * (now - began), 20 * interval));
}

}  // namespace

Feed::Result FileFeed::next(formats::Message& message, SplitId& split) {
  // Writing the last message may have blocked for any length of time, and a file that was quiet before that
  // must hold the watermark back if it has gained events since.
  if ((context_.follow || !scheduler_.sleeping().empty()) && io::now() >= poll_due_) poll_sleeping();
  while (left_in_turn_ > 0 || begin_turn()) {
    const Status status = read(message, split);
    if (status == Status::kReady) {
      --left_in_turn_;
      pipe_deadline_.reset();
      return Result::kMessage;
    }
    if (status == Status::kWait) {
      // A file that is stopped keeps its turn, so that a resumed run reads in the same order.
      if ((io::stop_requested() && !draining_) || waits_for_current()) return nothing_yet();
      scheduler_.add_sleeping(current_);
    }
    is_in_turn_ = false;
    left_in_turn_ = 0;
    pipe_deadline_.reset();
  }
  if (!scheduler_.empty() || draining_ || (context_.follow && has_directory_)) return nothing_yet();
  if (failure_) throw Failure{*failure_};
  return Result::kFinished;
}

// While a file sleeps, next() must be asked for each message, since it may have to wake that file.
std::size_t FileFeed::following_lines(std::span<std::string_view> lines) {
  if (!scheduler_.sleeping().empty()) return 0;
  const std::size_t count =
      files_[current_]->following_lines(lines.first(std::min(lines.size(), left_in_turn_)));
  left_in_turn_ -= count;
  return count;
}

// Returns false if no file has anything to read.
bool FileFeed::begin_turn() {
  if (is_in_turn_) scheduler_.add(current_);
  const std::uint64_t most = options_.timing.speed ? 1 : kMessagesPerTurn;
  std::optional<FileScheduler::Turn> turn = scheduler_.take(most);
  if (!turn && has_pipe_ && !draining_) {
    poll_sleeping();
    turn = scheduler_.take(most);
  }
  is_in_turn_ = turn.has_value();
  if (!turn) return false;
  current_ = turn->file;
  left_in_turn_ = turn->messages;
  return true;
}

void FileFeed::poll_sleeping() {
  if (draining_) return;
  if (followed_) followed_->registry.directories.clear();
  if (const ProcessingTime began = io::now(); context_.follow && has_directory_ && began >= listing_due_) {
    find_new_files();
    listing_due_ = due_after(began, kBetweenListings);
  }
  const ProcessingTime began = io::now();
  scheduler_.wake();
  poll_due_ = due_after(began, context_.follow ? kBetweenPollsOfFiles : kBetweenPollsOfPipes);
}

// A file that fails midway costs the others nothing, but holds the watermark back, and fails the run at its
// end.
inline Status FileFeed::read(formats::Message& message, SplitId& split) {
  InputFile& file = *files_[current_];
  if (draining_ && file.descriptor() < 0) return Status::kEnd;
  if (last_read_ != current_) message = {};
  last_read_ = current_;
  try {
    const Status status = file.next(message, split);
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
  if (file.reader()->is_dump() && announced_formats_.insert(file.description()).second) {
    context_.listener->warn(fmt::format("reading {} as {}", file.name(), file.description()));
  }
  if (const formats::TableLayout* table = file.reader()->table();
      table != nullptr && table->doubtful_header > 0) {
    context_.listener->warn(fmt::format(
        "{}: taking line {} for the header, and what is above for a title; if that is wrong, give --columns",
        file.name(), table->doubtful_header));
  }
}

// The order of a replay should not depend on scheduling. But pipes may be branches of one `tee`, or be live.
bool FileFeed::waits_for_current() {
  if (!reads_pipes_in_order_ || scheduler_.empty()) return false;
  if (!pipe_deadline_) pipe_deadline_ = io::now() + kPipeTimeout;
  reads_pipes_in_order_ = io::now() < *pipe_deadline_;
  if (!reads_pipes_in_order_) scheduler_.take_turns();
  return reads_pipes_in_order_;
}

Feed::Result FileFeed::nothing_yet() {
  descriptors_.clear();
  if (!has_pipe_) return Result::kNothingYet;
  for (const std::size_t i : is_in_turn_ ? std::vector{current_} : scheduler_.sleeping()) {
    const InputFile& file = *files_[i];
    if (file.descriptor() < 0) continue;
    descriptors_.push_back(file.descriptor());
    if (draining_ && file.reader()->input().bytes().size() > 1) {
      context_.listener->warn(fmt::format("{}: stopped in the middle of a record", file.name()));
    }
  }
  return Result::kNothingYet;
}

std::optional<ProcessingTime> FileFeed::deadline() const {
  return context_.follow ? poll_due_ : pipe_deadline_;
}

// What is left of a regular file is still there.
bool FileFeed::drain() {
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (file->descriptor() >= 0) file->stop();
  }
  scheduler_.wake();
  draining_ = true;
  reads_pipes_in_order_ = false;
  return has_pipe_;
}

std::string FileFeed::name_of(SplitId split) const {
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (std::optional<std::string> name = file->name_of(split)) return std::move(*name);
  }
  return "an input that has ended";
}

std::string FileFeed::why_behind(SplitId split) const {
  const auto is_cause = [&](const auto& file) { return file->awaits_rest() && file->name_of(split); };
  return std::ranges::any_of(files_, is_cause) ? "its last line is incomplete" : "";
}

std::string FileFeed::description() const {
  std::set<std::string> formats;
  for (const std::unique_ptr<InputFile>& file : files_) {
    if (file->messages_read() > 0) formats.insert(file->description());
  }
  std::string text;
  for (const std::string& format : formats) text += (text.empty() ? "" : "; ") + format;
  if (text.empty()) text = "empty";
  return files_.size() == 1 ? text : fmt::format("{}, in {}", text, count_of(files_.size(), "file"));
}

bool FileFeed::has_bytes_from_pipe() const {
  return std::ranges::any_of(files_, &InputFile::has_bytes_from_pipe);
}

std::optional<Feed::Progress> FileFeed::progress() const {
  if (has_pipe_ || context_.follow) return std::nullopt;
  Progress progress;
  for (const std::unique_ptr<InputFile>& file : files_) {
    progress.done += file->bytes_read();
    progress.total += file->size();
  }
  progress.done = prescanned_.value_or(progress.done);
  return progress;
}

}  // namespace ep::source

#include "host/run/stream_exit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "connect/io/clock.hpp"
#include "connect/io/neighbours.hpp"
#include "connect/io/pipe_note.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "host/recovery/names.hpp"

namespace ep::run {
namespace {

constexpr std::chrono::milliseconds kBetweenLooks{10};

void warn(std::string_view message) { io::write_stderr(fmt::format("ep: warning: {}\n", message)); }

}  // namespace

void StreamExit::begin(const std::optional<Control>& start) {
  if (start && start->origin && start->origin->is_automatic) undecided_ = start->origin;
}

void StreamExit::on_checkpoint(const io::File& file, std::uint64_t id) {
  unsaved_ = id;
  decide(file, false);
  if (!may_gain_sink()) save();
}

void StreamExit::on_end(const io::File& file, bool has_events) {
  decide(file, true);
  if (!has_events || !may_gain_sink()) unproven_pipes_.clear();
  std::ranges::for_each(unproven_pipes_, io::ask_whether_empty);
  is_reader_gone_ = io::has_lost_its_reader(file.descriptor());
}

void StreamExit::on_closed(Ending ending) {
  if (superseded_ && ending == Ending::kComplete) miss_former_sink();
  const bool is_delivered = checkpoints_ && (!may_gain_sink() || has_no_sink_behind(ending));
  const bool has_written = has_program_written();
  if (is_delivered && !has_written)
    warn("the program after this one wrote nothing and may have failed, so no offset is committed");
  // The source would wait for a sink that holds its lock.
  if (!is_delivered || !has_written) return checkpoints_.reset();
  save();
  checkpoints_->finish(ending == Ending::kComplete);
}

// The end of its input makes the other program write what it holds, unless it is killed first.
bool StreamExit::has_no_sink_behind(Ending ending) const {
  if (is_reader_gone_) return false;
  for (const ProcessingTime began = io::now(); io::now() - began < recovery::kTimeForSinkToAppear;) {
    const bool is_stopped_since_end = ending == Ending::kComplete && io::stop_requested();
    if (is_stopped_since_end || checkpoints_->is_superseded()) return false;
    std::this_thread::sleep_for(kBetweenLooks);
  }
  return true;
}

bool StreamExit::has_program_written() const {
  return std::ranges::count_if(unproven_pipes_, io::take_answer_empty) == 0;
}

void StreamExit::miss_former_sink() const {
  const auto has_joined = [&](const recovery::Pipeline::Sink& sink) {
    return sink.folder.is_locked() || sink.folder.saved_up_to() > superseded_->resumed_from;
  };
  const recovery::Pipeline pipeline =
      recovery::Directory::automatic().pipeline_of(superseded_->participants.front());
  for (const ProcessingTime began = io::now(); io::now() - began < recovery::kTimeForSinkToAppear;) {
    if (io::stop_requested() || std::ranges::any_of(pipeline.sinks, has_joined)) return;
    std::this_thread::sleep_for(kBetweenLooks);
  }
  warn(
      "no checkpoint has reached the sink of the earlier runs, so no offset is committed, and the next run "
      "repeats this one. A program between the tools must pass the control records on: use ep-filter in the "
      "place of grep");
}

// An empty state would mean that it has never run.
void StreamExit::save() {
  if (checkpoints_ && unsaved_) checkpoints_->save(*std::exchange(unsaved_, std::nullopt), "written", {});
}

void StreamExit::decide(const io::File& file, bool may_wait) {
  using io::PipeReader;
  if (!undecided_) return;
  const ProcessingTime began = io::now();
  PipeReader reader = file.is_pipe() ? io::reader_of_pipe(file.descriptor()) : PipeReader::kOtherProgram;
  while (may_wait && reader == PipeReader::kUnknown) {
    if (io::stop_requested() && io::now() - began > std::chrono::seconds{5}) return;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    reader = io::reader_of_pipe(file.descriptor());
  }
  if (reader == PipeReader::kOtherProgram) stand_in(file, *undecided_);
  if (reader != PipeReader::kUnknown) undecided_.reset();
}

// If the other program leads on to one of our tools, it may or may not pass the checkpoints on.
void StreamExit::stand_in(const io::File& file, const CheckpointOrigin& origin) {
  const io::Downstream downstream = io::await_downstream(std::array{file.is_stdout() ? "-" : file.name()});
  if (downstream.is_broken) return;
  const recovery::Directory directory = recovery::Directory::automatic();
  const bool is_relay = !downstream.pipes_into_tools.empty();
  const std::string command{is_relay ? recovery::kRelayCommand : recovery::kExitCommand};
  const recovery::Pipeline::Sink own{directory.folder(recovery::participant_name(command, origin.upstream)),
                                     origin.participants};
  if (directory.pipeline_of(origin.participants.front()).supersedes(own)) {
    superseded_ = origin;
    return;
  }
  // Once the line is known to work, no output only means that a filter has found nothing.
  if (own.folder.saved_up_to() == 0) unproven_pipes_ = downstream.pipes_into_tools;
  // Until the other program has been given enough to fill its buffer, a sink may yet turn up behind it.
  if (is_relay) first_to_save_ = origin.resumed_from + recovery::kKeptForLateSink;
  try {
    checkpoints_.emplace(recovery::Options{.command = command}, origin);
  } catch (const Failure&) {
    // Another branch, behind the same tools with state, may have taken the place.
    if (!own.folder.is_locked()) throw;
  }
}

}  // namespace ep::run

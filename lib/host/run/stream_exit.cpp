#include "host/run/stream_exit.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include "connect/io/clock.hpp"
#include "connect/io/neighbours.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "host/recovery/names.hpp"

namespace ep::run {

void StreamExit::begin(const std::optional<Control>& start) {
  if (start && start->origin && start->origin->is_automatic) undecided_ = start->origin;
}

void StreamExit::on_checkpoint(const io::File& file, std::uint64_t id) {
  unsaved_ = id;
  decide(file, false);
  if (!may_gain_sink()) save();
}

void StreamExit::on_end(const io::File& file) {
  decide(file, true);
  is_reader_gone_ = io::has_lost_its_reader(file.descriptor());
}

void StreamExit::on_closed(Ending ending) {
  if (!checkpoints_ || (may_gain_sink() && !has_no_sink_behind(ending))) return;
  save();
  checkpoints_->finish(ending == Ending::kComplete);
}

// The end of its input makes the other program write what it holds, unless it is killed first.
bool StreamExit::has_no_sink_behind(Ending ending) const {
  if (is_reader_gone_) return false;
  for (const ProcessingTime began = io::now(); io::now() - began < recovery::kTimeForSinkToAppear;) {
    const bool is_stopped_since_end = ending == Ending::kComplete && io::stop_requested();
    if (is_stopped_since_end || checkpoints_->is_superseded()) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return true;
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
  if (directory.pipeline_of(origin.participants.front()).supersedes(own)) return;
  // Until the other program has been given enough to fill its buffer, a sink may yet turn up behind it.
  if (is_relay) first_to_save_ = origin.resumed_from + recovery::kKeptForLateSink;
  try {
    checkpoints_.emplace(recovery::Options{.command = command, .spelled_command = command}, origin);
  } catch (const Failure&) {
    // Another branch, behind the same tools with state, may have taken the place.
    if (!own.folder.is_locked()) throw;
  }
}

}  // namespace ep::run

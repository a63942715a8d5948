#include "host/recovery/participant.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "host/recovery/format1.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {
namespace {

Directory open_directory(const Options& options, const CheckpointOrigin& upstream) {
  if (!upstream.is_automatic && !options.directory) {
    throw UsageError{
        "the stream is checkpointed, so this tool needs the directory too: "
        "give it --checkpoint DIR, or export EP_CHECKPOINT=DIR"};
  }
  Directory directory = upstream.is_automatic ? Directory::automatic() : Directory::named(*options.directory);
  directory.root().create();
  return directory;
}

}  // namespace

Participant::Participant(const Options& options, CheckpointOrigin upstream)
    : directory_(open_directory(options, upstream)),
      command_(options.command),
      side_files_(options.side_files),
      upstream_(std::move(upstream)),
      folder_(format1::find_folder(directory_, options, upstream_.upstream)),
      log_(folder_) {
  folder_.create();
  lock_ = folder_.lock(kTimeForKilledToExit);
  if (!lock_) fail_as_in_use(directory_);
}

std::optional<Checkpoint> Participant::resume(std::uint64_t id) {
  const std::vector<std::uint64_t> saved = folder_.ids();
  const auto later = std::upper_bound(saved.begin(), saved.end(), id);
  std::optional<Checkpoint> checkpoint;
  if (later != saved.begin()) checkpoint = folder_.read(*std::prev(later));

  // A participant's first checkpoint is pruned only once a later one is complete.
  const bool is_new = !checkpoint && (saved.empty() || saved.front() == id + 1);
  if (is_new && id > 0 && !may_join_late()) fail_as_stranger(id);
  const bool matches = checkpoint && (checkpoint->id == id || checkpoint->last);
  if (!is_new && !matches) {
    throw Failure{fmt::format(
        "the checkpoint directory {} is damaged: the sinks' part is at {}, and {} does not match it. "
        "Restore it, or remove the whole directory to start afresh",
        printable(directory_.path()), id, folder_.name())};
  }
  // A folder of format 1 has the name of a command that may have gained an option at the upgrade.
  if (checkpoint && checkpoint->version > 1 && checkpoint->command != command_) fail_as_stranger(id);
  if (checkpoint) log_.verify(checkpoint->segments);
  folder_.remove_after(id);
  log_.resume(checkpoint ? checkpoint->segments : std::vector<Segment>{});
  upstream_.resumed_from = id;
  resumed_last_ = checkpoint && checkpoint->last;
  return checkpoint;
}

void Participant::begin_without_state(std::uint64_t id) {
  if (id > 0) folder_.write({.id = id, .command = command_});
  folder_.remove_after(id);
  upstream_.resumed_from = id;
}

// A pipeline that never asked for checkpoints may change, provided that no tool's state is left behind.
bool Participant::may_join_late() const {
  if (!directory_.is_automatic() || upstream_.participants.empty()) return false;
  const Pipeline before = directory_.pipeline_of(upstream_.participants.front());
  return std::ranges::all_of(before.sinks, [&](const Pipeline::Sink& sink) {
    return std::ranges::all_of(sink.upstream, [&](const std::string& name) {
      return name == folder_.name() || std::ranges::count(upstream_.participants, name) > 0;
    });
  });
}

void Participant::fail_as_stranger(std::uint64_t id) const {
  const std::string first = origin().participants.front();
  const Pipeline before = directory_.pipeline_of(first);
  std::string known;
  for (const Folder& other : directory_.participants()) {
    const bool is_relevant = directory_.is_automatic() ? before.participants.contains(other.name())
                                                       : other.name().starts_with(tool_of(command_));
    const std::optional<Checkpoint> newest = is_relevant ? other.read_newest() : std::nullopt;
    if (newest) known += "\n  saved by:  " + printable(newest->command);
    if (newest && newest->command == command_) known += " (behind other tools than now)";
  }
  const std::string way_out =
      directory_.is_automatic()
          ? fmt::format(". Undo the change, or remove {} to go on from the group's offsets",
                        printable(directory_.folder(first).path()))
          : ", or the directory is another pipeline's. Undo the change, or use an empty "
            "directory to start afresh";
  const bool follows = is_source_name(folder_.name()) && command_.find(" --follow") != std::string::npos;
  throw Failure{fmt::format(
      "checkpoint {} in {} holds no state for this command: the pipeline has changed{}{}\n  running:   {}{}",
      id, printable(directory_.path()), way_out, known, printable(command_),
      follows
          ? "\n  If a wildcard names other files by now, give the saved names: their rotated files are found."
          : "")};
}

void Participant::save(Checkpoint checkpoint, std::function<void()> make_durable) {
  checkpoint.command = command_;
  checkpoint.participants = upstream_.participants;
  checkpoint.segments = log_.segments_;
  // Until this one is durable, the last checkpoint of the run before would be taken to stand for it.
  const bool must_wait = std::exchange(resumed_last_, false) || checkpoint.last;
  const std::size_t bytes = checkpoint.state.size();
  background_.add(
      [this, saved = std::move(checkpoint), sync_output = std::move(make_durable),
       sync_log = log_.take_sync_task()] {
        try {
          if (sync_output) sync_output();
          for (const std::string& path : side_files_) io::sync_file(path);
          sync_log();
          write(saved);
        } catch (const Failure& failure) {
          throw Failure{fmt::format("checkpoint {} is not saved, and the earlier ones stand: {}", saved.id,
                                    failure.what())};
        }
      },
      bytes);
  if (must_wait) background_.wait();
}

// Without a sink no checkpoint completes, and nobody else prunes.
void Participant::write(const Checkpoint& checkpoint) const {
  folder_.write(checkpoint);
  if (checkpoint.id > kKeptForLateSink + 1 && pipeline().sinks.empty()) {
    folder_.remove(checkpoint.id - kKeptForLateSink);
    folder_.remove_segments_before(checkpoint.id - kKeptForLateSink + 1);
  }
}

CheckpointOrigin Participant::origin() const {
  CheckpointOrigin origin = upstream_;
  origin.upstream = folder_.name();
  origin.participants.push_back(folder_.name());
  return origin;
}

}  // namespace ep::recovery

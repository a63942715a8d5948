#include "host/recovery/sink_checkpoints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "host/recovery/automatic.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {
namespace {

// In a sink's folder: a new sink has started, and this one has not run since.
constexpr std::string_view kReplacedFile = "replaced";

void drop_sink(const Folder& sink) {
  sink.remove_file(kUpstreamFile);
  for (const std::uint64_t id : sink.ids()) sink.remove(id);
}

void leave_behind(const Pipeline::Sink& sink) {
  sink.folder.write_file(kAbsentFile, fmt::format("{}", fmt::join(sink.upstream, "\n")));
  sink.folder.remove_file(kUpstreamFile);
}

// Whether it holds results that a run from checkpoint `id` will not make again.
bool has_undelivered(const Folder& sink, std::uint64_t id) {
  const std::optional<Delivered> delivered = Delivered::read(sink);
  return delivered && std::ranges::count(sink.ids(), id) > 0 && sink.read(id).newest_held > delivered->id;
}

// The sources, and the tools with state, that feed no other sink.
std::vector<std::string> own_tools_of(const Pipeline::Sink& sink, const Pipeline& pipeline,
                                      const Directory& directory) {
  std::vector<std::string> names = sink.upstream;
  for (const Pipeline::Sink& other : pipeline.sinks) {
    if (&other == &sink) continue;
    for (const std::string& name : other.upstream) std::erase(names, name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return !is_source_name(name) && !holds_state(directory.folder(name));
  });
  return names;
}

}  // namespace

SinkCheckpoints::SinkCheckpoints(const Options& options, const CheckpointOrigin& origin)
    : resumed_from_(origin.resumed_from),
      complete_(std::make_shared<Complete>(Complete{origin.resumed_from})),
      started_at_(io::now()),
      participant_(options, origin) {
  const Folder& folder = participant_.folder();
  const Lock everything = participant_.directory().root().wait_for_lock();
  if (folder.has(kAbsentFile) && !folder.has(kUpstreamFile)) check_return(origin.resumed_from);
  const std::vector<std::uint64_t> saved = folder.ids();
  if (!folder.has(kAbsentFile) && is_only_for_late_sink(origin)) {
    throw Failure{
        "the run that this stream comes from is over. If it is a saved stream, give its file as an argument"};
  }
  if (!saved.empty() && saved.back() > origin.resumed_from) {
    throw Failure{
        fmt::format("the stream goes on from checkpoint {}, but this sink is at {} in {}: is it a saved "
                    "stream, or does its source use another directory? (If one pipeline holds the same "
                    "command twice, give one of them a --checkpoint-name.)",
                    origin.resumed_from, saved.back(), printable(participant_.directory().path()))};
  }
  resumed_ = participant_.resume(origin.resumed_from);
  if (!resumed_) participant_.begin_without_state(origin.resumed_from);
  if (resumed_ && resumed_->state.empty()) resumed_.reset();
  has_saved_none_ = folder.ids().empty();
  settle_with_other_sinks(origin, !resumed_);
  for (const std::string_view file : {kFinishedFile, kEndedFile, kReplacedFile, kAbsentFile})
    folder.remove_file(file);
  if (folder.read_lines(kUpstreamFile) != origin.participants || !folder.has(kUpstreamFile)) {
    folder.write_file(kUpstreamFile, fmt::format("{}", fmt::join(origin.participants, "\n")));
  }
}

// For a sink that the pipeline has gone on without. It loses nothing if it is only late for that same run.
void SinkCheckpoints::check_return(std::uint64_t resumed_from) const {
  const Folder& folder = participant_.folder();
  const std::vector<std::uint64_t> saved = folder.ids();
  if (saved.empty() || saved.back() == resumed_from) return;
  if (resumed_from == 0) return drop_sink(folder);
  throw Failure{fmt::format(
      "the pipeline has run without this sink, whose output may lack the results of that time. Remove {} to "
      "start the output afresh from here",
      printable(folder.path()))};
}

void SinkCheckpoints::settle_with_other_sinks(const CheckpointOrigin& origin, bool is_new) const {
  if (origin.participants.empty()) return;
  const Directory& directory = participant_.directory();
  for (const Pipeline::Sink& other : directory.pipeline_of(origin.participants.front()).sinks) {
    if (other.folder.name() == participant_.folder().name()) continue;
    // A sink that has gone would hold all later checkpoints back. One that had saved none can always join
    // again, and in a pipeline that never asked for checkpoints this one takes its place.
    const bool is_dispensable = other.folder.saved_up_to() == 0 || (directory.is_automatic() && is_new);
    const std::optional<Lock> gone = is_dispensable ? other.folder.lock() : std::nullopt;
    if (gone) {
      other.folder.write_file(kReplacedFile, "");
    } else if (!directory.is_automatic() &&
               std::ranges::find_first_of(other.upstream, origin.participants) == other.upstream.end()) {
      fail_as_in_use(directory);
    }
  }
}

void SinkCheckpoints::save(std::uint64_t id, std::string state, std::function<void()> make_durable) {
  // A sink's oldest checkpoint is taken to be complete, and only 0 is that without the other participants.
  if (std::exchange(has_saved_none_, false) && id > 0) participant_.save({.id = 0});
  participant_.save({.id = id, .state = std::move(state), .newest_held = newest_held_},
                    std::move(make_durable));
  participant_.after_saving([this] { prune(); });
}

void SinkCheckpoints::copy_newest_to_earlier() {
  wait_until_saved();
  const Folder& folder = participant_.folder();
  const std::vector<std::uint64_t> saved = folder.ids();
  if (saved.size() < 2) return;
  Checkpoint copy = folder.read(saved.back());
  for (const std::uint64_t id : std::span{saved}.first(saved.size() - 1)) {
    copy.id = id;
    folder.write(copy);
  }
}

// A source that is starting holds the root's lock while it waits for this sink to exit, so the wait is short.
void SinkCheckpoints::prune() {
  constexpr std::chrono::milliseconds kTimeout{200};
  const Directory& directory = participant_.directory();
  const std::optional<Lock> everything = directory.root().lock(kTimeout);
  if (!everything) return;
  Pipeline pipeline = participant_.pipeline();
  if (pipeline.sinks.size() > 1) settle_absent_sinks(pipeline);
  if (pipeline.sinks.size() > 1) carry_ended_sinks_along(pipeline);
  if (directory.newest_complete(pipeline) > newest_complete()->id)
    set_complete(directory.prune(pipeline), pipeline);
}

void SinkCheckpoints::want_offsets() {
  wants_offsets_ = true;
  set_complete(resumed_from_, participant_.pipeline());
}

void SinkCheckpoints::set_complete(std::uint64_t id, const Pipeline& pipeline) {
  auto complete = std::make_shared<Complete>(Complete{id});
  const Directory& directory = participant_.directory();
  // Two sources can meet only in a tool with state.
  wants_offsets_ = wants_offsets_ && !holds_state(directory, pipeline);
  if (wants_offsets_ && pipeline.sinks.size() == 1 && !pipeline.sinks.front().upstream.empty()) {
    const Folder source = directory.folder(pipeline.sinks.front().upstream.front());
    const std::vector<std::uint64_t> saved = source.ids();
    if (std::ranges::count(saved, id) > 0) complete->offsets = source.read(id).offsets;
  }
  const std::scoped_lock lock{complete_mutex_};
  complete_ = std::move(complete);
}

std::shared_ptr<const SinkCheckpoints::Complete> SinkCheckpoints::newest_complete() const {
  const std::scoped_lock lock{complete_mutex_};
  return complete_;
}

// A sink that seemed to have gone may only have been slower to start. By a run's first checkpoint all have,
// unless a program buffers their input. So one that nothing replaces keeps its checkpoints.
void SinkCheckpoints::settle_absent_sinks(Pipeline& pipeline) {
  if (participant_.folder().saved_up_to() <= resumed_from_) return;
  bool has_dropped = false;
  for (const Pipeline::Sink& sink : pipeline.sinks) {
    const bool is_replaced = sink.folder.has(kReplacedFile);
    if (!(is_replaced || sink.folder.has(kAbsentFile)) || sink.folder.is_locked()) continue;
    const Directory& directory = participant_.directory();
    const std::vector<std::string> own_tools = own_tools_of(sink, pipeline, directory);
    const bool has_nothing = is_replaced && sink.folder.saved_up_to() == 0;
    if (is_replaced && !resumed_ && has_undelivered(sink.folder, resumed_from_)) give_way_to(sink.folder);
    if (!has_nothing && (!directory.is_automatic() || !own_tools.empty())) {
      warn_of_absent_sink(sink.folder, own_tools);
      continue;
    }
    is_replaced ? drop_sink(sink.folder) : leave_behind(sink);
    has_dropped = true;
  }
  if (has_dropped) pipeline = participant_.pipeline();
}

void SinkCheckpoints::give_way_to(const Folder& sink) const {
  drop_sink(participant_.folder());
  sink.remove_file(kReplacedFile);
  throw Failure{
      fmt::format("the sink of the last run holds results that it has not delivered. Run it once more as it "
                  "was, or remove {} to give them up\n  saved by:  {}",
                  printable(sink.path()), printable(sink.read_newest().value_or(Checkpoint{}).command))};
}

// Only the user can give up the state of a branch, or change a pipeline that has a directory of its own.
void SinkCheckpoints::warn_of_absent_sink(const Folder& sink, const std::vector<std::string>& own_tools) {
  // With a named directory, a resumed run does not wait for its branches to start.
  constexpr std::chrono::seconds kTimeToStart{15};
  const Directory& directory = participant_.directory();
  if (!directory.is_automatic() && io::now() - started_at_ < kTimeToStart) return;
  if (std::exchange(has_warned_, true)) return;
  std::string folders = printable(sink.path());
  for (const std::string& name : own_tools) folders += ' ' + printable(directory.folder(name).path());
  io::write_stderr(fmt::format(
      "ep-sink: no checkpoint completes, and no offset is committed, while this sink is not running: {}\n"
      "  If it has left the pipeline, remove {}\n",
      printable(sink.read_newest().value_or(Checkpoint{}).command), folders));
}

// One branch of a pipeline may end before another, and each tool with state adds a checkpoint at the end. A
// sink that has ended would hold the later ones back, so its last checkpoint is saved again under their
// number.
void SinkCheckpoints::carry_ended_sinks_along(Pipeline pipeline) const {
  const auto ended = std::ranges::partition(
      pipeline.sinks, [](const Pipeline::Sink& sink) { return !sink.folder.has(kEndedFile); });
  const std::vector<Pipeline::Sink> others(ended.begin(), ended.end());
  pipeline.sinks.erase(ended.begin(), ended.end());
  const std::uint64_t id = participant_.directory().newest_complete(pipeline);
  for (const Pipeline::Sink& sink : others) {
    const std::optional<Lock> exited = sink.folder.lock();
    std::optional<Checkpoint> last = exited ? sink.folder.read_newest() : std::nullopt;
    if (!last || last->id >= id) continue;
    last->id = id;
    sink.folder.write(*last);
  }
}

void SinkCheckpoints::look_again() {
  if (is_looking_.exchange(true)) return;
  participant_.after_saving([this] {
    prune();
    is_looking_ = false;
  });
}

bool SinkCheckpoints::is_superseded() const {
  return std::ranges::none_of(participant_.pipeline().sinks, [&](const Pipeline::Sink& sink) {
    return sink.folder.name() == participant_.folder().name();
  });
}

std::optional<std::string> SinkCheckpoints::find_missing_sink(std::uint64_t id) const {
  for (const Pipeline::Sink& sink : participant_.pipeline().sinks) {
    const Folder& folder = sink.folder;
    if (folder.saved_up_to() < id && !folder.is_locked() && !folder.has(kEndedFile)) return folder.path();
  }
  return std::nullopt;
}

void SinkCheckpoints::set_delivered(Delivered delivered) {
  participant_.after_saving([this, delivered] { delivered.write(participant_.folder()); });
}

void SinkCheckpoints::finish(bool is_complete) {
  wait_until_saved();
  participant_.folder().write_file(kEndedFile, "");
  if (is_complete && participant_.directory().is_automatic())
    participant_.folder().write_file(kFinishedFile, "");
}

bool has_checkpoints(const Options& options) {
  return std::ranges::any_of(Directory::named(*options.directory).participants(), [&](const Folder& folder) {
    const std::optional<Checkpoint> newest = folder.read_newest();
    return newest &&
           (newest->command == options.command || std::ranges::count(options.spellings, newest->command) > 0);
  });
}

}  // namespace ep::recovery

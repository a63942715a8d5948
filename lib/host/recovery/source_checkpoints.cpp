#include "host/recovery/source_checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "host/recovery/format1.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {

SourceCheckpoints::SourceCheckpoints(const Options& options, const Group& group)
    : participant_(options, {.is_automatic = !options.directory}) {
  const Directory& directory = participant_.directory();
  const Lock everything = directory.root().wait_for_lock();
  if (!is_automatic()) format1::migrate(directory);

  // This source's sinks start only after it, so one that runs now is the killed run's, still draining.
  Pipeline pipeline = participant_.pipeline();
  std::vector<Folder> fed;
  for (const Pipeline::Sink& sink : pipeline.sinks) {
    if (std::ranges::count(sink.upstream, participant_.folder().name()) == 0) continue;
    if (!sink.folder.lock(kTimeForKilledToExit)) fail_as_in_use(directory);
    fed.push_back(sink.folder);
  }
  if (is_automatic()) {
    claim_ = {.directory = id_of(directory), .source = participant_.folder().name()};
    // Removing the source's folder is how the user gives the state up.
    const bool is_given_up = participant_.folder().ids().empty();
    const bool is_outdated = !are_offsets_ours(group);
    if (is_outdated && !is_given_up && holds_state(directory, pipeline)) {
      group.warn(
          "the group's offsets have been reset since the last run, so the pipeline starts afresh from them");
    }
    if (is_outdated || is_given_up || pipeline.sinks.empty()) forget(std::exchange(pipeline, {}));
  }

  id_ = directory.newest_complete(pipeline);
  read_other_sources(pipeline);
  resumed_ = participant_.resume(id_);
  takes_over_ = !resumed_ && std::ranges::any_of(group.claims, [](const std::string& text) {
    return Claim::parse(text).is_by_sink;
  });
  follows_finished_run_ = is_automatic() && restart_finished_sinks(pipeline, id_);
  // A sink that was ahead must not vouch for checkpoints that this run is about to make differently.
  for (const Folder& sink : fed) {
    sink.remove_file(kEndedFile);
    sink.remove_after(id_);
    sink.remove_file(kReadyFile);
    if (pipeline.sinks.size() > 1 && !sink.has(kAbsentFile)) sink.write_file(kAbsentFile, "");
  }
}

// Offsets that another command has committed are a place to start from only if it left nothing pending.
bool SourceCheckpoints::are_offsets_ours(const Group& group) const {
  bool are_ours = true;
  for (const std::string& text : group.claims) {
    const Claim claim = Claim::parse(text);
    if (claim.directory == claim_.directory && claim.source == claim_.source) continue;
    are_ours = false;
    if (!claim.has_state) continue;
    if (claim.directory != claim_.directory) {
      group.report_missing(
          "the group's offsets are past events that may be pending in the checkpoints of another machine or "
          "user, or in some that were deleted");
      continue;
    }
    const Folder other = participant_.directory().folder(claim.source);
    if (const std::optional<Checkpoint> newest = other.read_newest()) {
      throw Failure{
          fmt::format("the group's offsets belong to the state of another command. Undo the change, or "
                      "remove {} to go on "
                      "from the group's offsets\n  saved by:  {}",
                      printable(other.path()), printable(newest->command))};
    }
  }
  return are_ours;
}

void SourceCheckpoints::read_other_sources(const Pipeline& pipeline) {
  for (const std::string& name : pipeline.participants) {
    if (!is_source_name(name) || name == participant_.folder().name()) continue;
    const Folder folder = participant_.directory().folder(name);
    const std::vector<std::uint64_t> saved = folder.ids();
    const auto later = std::ranges::upper_bound(saved, id_);
    other_sources_.push_back(later == saved.begin() ? Checkpoint{} : folder.read(*std::prev(later)));
  }
}

// The lock files stay, because this source holds one, and so may another that is starting beside it.
void SourceCheckpoints::forget(const Pipeline& pipeline) const {
  for (const Pipeline::Sink& sink : pipeline.sinks) sink.folder.remove_file(kUpstreamFile);
  for (const std::string& name : pipeline.participants) {
    const Folder folder = participant_.directory().folder(name);
    for (const std::string& file : folder.file_names()) {
      if (file != "lock") folder.remove_file(file);
    }
  }
}

Control SourceCheckpoints::save_unchanged(bool last) {
  if (!resumed_) return save({.last = last});
  return save({.last = last, .state = resumed_->state, .version = resumed_->version});
}

Control SourceCheckpoints::save(Checkpoint checkpoint) {
  checkpoint.id = ++id_;
  participant_.save(std::move(checkpoint));
  return {.kind = Control::Kind::kCheckpoint, .id = id_};
}

Delivered SourceCheckpoints::newest_delivered() const {
  const Pipeline pipeline = participant_.pipeline();
  Delivered all{participant_.directory().newest_complete(pipeline)};
  for (const Pipeline::Sink& sink : pipeline.sinks) {
    // A sink notes its last delivery before its end.
    const bool has_ended = sink.folder.has(kEndedFile);
    const Delivered own = Delivered::read(sink.folder).value_or(Delivered{all.id});
    if (!has_ended) all.id = std::min(all.id, own.id);
    all.has_offsets = pipeline.sinks.size() == 1 && own.has_offsets && own.id >= all.id;
  }
  return all;
}

bool SourceCheckpoints::has_ready_sink() const {
  return std::ranges::any_of(participant_.pipeline().sinks,
                             [](const Pipeline::Sink& sink) { return sink.folder.has(kReadyFile); });
}

bool SourceCheckpoints::has_running_sink() const {
  return std::ranges::any_of(participant_.pipeline().sinks,
                             [](const Pipeline::Sink& sink) { return sink.folder.is_locked(); });
}

std::string SourceCheckpoints::claim(bool holds_events) {
  if (!is_automatic()) return {};
  claim_.has_state = claim_.has_state || holds_state(participant_.directory(), participant_.pipeline());
  return Claim{claim_.directory, claim_.source, claim_.has_state || holds_events}.text();
}

}  // namespace ep::recovery

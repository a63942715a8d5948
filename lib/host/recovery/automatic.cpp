#include "host/recovery/automatic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/base/error.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {
namespace {

constexpr std::string_view kIdFile = "id";
// In a sink's folder: the checkpoint at which it last started its output afresh.
constexpr std::string_view kRestartedFile = "restarted";
constexpr std::string_view kHasState = "/state";
constexpr std::string_view kBySink = "/sink";

// Whether the run of this stream goes on, or has completed no checkpoint. A resumed stream lacks what came
// before it, so it must not pass for a whole one just because its source has died.
bool is_current(const CheckpointOrigin& origin, const Directory& directory) {
  const std::string& source = origin.participants.front();
  return directory.folder(source).is_locked() ||
         (origin.resumed_from > 0 &&
          directory.newest_complete(directory.pipeline_of(source)) == origin.resumed_from);
}

// Whether that run has gone on without a sink. Behind a program that buffers, it may only be late.
bool has_left_a_sink(const CheckpointOrigin& origin, const Directory& directory) {
  return std::ranges::any_of(directory.participants(), [&](const Folder& folder) {
    return std::ranges::count(folder.read_lines(kAbsentFile), origin.participants.front()) > 0 &&
           folder.saved_up_to() == origin.resumed_from;
  });
}

}  // namespace

bool can_take_part(const CheckpointOrigin& origin) {
  for (const std::string& name : origin.participants) {
    if (!is_participant_name(name)) throw Failure{"the stream's start names no tool: " + excerpt(name)};
  }
  if (!origin.is_automatic) return true;
  if (origin.participants.empty()) return false;
  const Directory directory = Directory::automatic();
  return is_current(origin, directory) || has_left_a_sink(origin, directory);
}

bool is_only_for_late_sink(const CheckpointOrigin& origin) {
  if (!origin.is_automatic || origin.participants.empty()) return false;
  const Directory directory = Directory::automatic();
  return !is_current(origin, directory) && has_left_a_sink(origin, directory);
}

std::string Claim::text() const {
  return fmt::format("{}/{}{}{}", directory, source, has_state ? kHasState : "", is_by_sink ? kBySink : "");
}

Claim Claim::parse(std::string_view text) {
  const auto take = [&](std::string_view suffix) {
    const bool has_it = text.ends_with(suffix);
    if (has_it) text.remove_suffix(suffix.size());
    return has_it;
  };
  const bool is_by_sink = take(kBySink);
  const bool has_state = take(kHasState);
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos || !is_participant_name(text.substr(slash + 1)))
    return {.is_by_sink = is_by_sink};
  return {std::string{text.substr(0, slash)}, std::string{text.substr(slash + 1)}, has_state, is_by_sink};
}

std::string id_of(const Directory& directory) {
  if (directory.root().read_lines(kIdFile).empty()) {
    std::random_device random;
    directory.root().write_file(kIdFile, fmt::format("{:08x}{:08x}", random(), random()));
  }
  return directory.root().read_lines(kIdFile).front();
}

bool holds_state(const Folder& participant) {
  const std::optional<Checkpoint> newest = participant.read_newest();
  return newest && !newest->state.empty();
}

bool holds_state(const Directory& directory, const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.participants, [&](const std::string& name) {
    const Folder folder = directory.folder(name);
    return !is_source_name(name) && !folder.has(kUpstreamFile) && holds_state(folder);
  });
}

bool restart_finished_sinks(const Pipeline& pipeline, std::uint64_t id) {
  const std::vector<std::string> restarted{std::to_string(id)};
  const auto had_finished = [&](const Pipeline::Sink& sink) {
    return sink.folder.has(kFinishedFile) || sink.folder.read_lines(kRestartedFile) == restarted;
  };
  if (id == 0 || !std::ranges::all_of(pipeline.sinks, had_finished)) return false;
  for (const Pipeline::Sink& sink : pipeline.sinks) {
    if (!sink.folder.has(kFinishedFile)) continue;
    sink.folder.write({.id = id, .command = sink.folder.read_newest().value_or(Checkpoint{}).command});
    sink.folder.remove_file(kDeliveredFile);
    sink.folder.write_file(kRestartedFile, restarted.front());
    sink.folder.remove_file(kFinishedFile);
  }
  return true;
}

}  // namespace ep::recovery

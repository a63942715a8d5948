#include "host/recovery/sink_checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::recovery {

SinkCheckpoints::SinkCheckpoints(const std::string& directory, const std::string& command,
                                 const Lineage& lineage)
    : member_(directory, command, lineage), joining_(member_.directory().lock_all()) {
  const std::vector<std::uint64_t> saved = member_.directory().ids(member_.name());
  if (!saved.empty() && saved.back() > lineage.resumed_from) {
    throw Failure{
        fmt::format("the stream goes on from checkpoint {}, but this sink is at {} in {}: is it a saved "
                    "stream, or does its source use another directory? (If one pipeline holds the same "
                    "command twice, give one of them a --checkpoint-name.)",
                    lineage.resumed_from, saved.back(), printable(directory))};
  }
  refuse_other_pipelines(lineage);
  if (std::optional<Checkpoint> checkpoint = member_.resume(lineage.resumed_from)) {
    resumed_ = std::move(checkpoint);
    joining_.reset();
  }
}

void SinkCheckpoints::refuse_other_pipelines(const Lineage& lineage) const {
  const Directory& shared = member_.directory();
  for (const std::string& sink : shared.sinks()) {
    const std::optional<Checkpoint> other = sink == member_.name() ? std::nullopt : shared.read_newest(sink);
    if (!other) continue;
    // One that went before its first checkpoint would hold all later ones back. It can always join again.
    if (other->id == 0 && shared.lock(sink)) {
      shared.remove(sink, 0);
    } else if (std::find_first_of(other->sources.begin(), other->sources.end(), lineage.sources.begin(),
                                  lineage.sources.end()) == other->sources.end()) {
      fail_as_in_use(shared);
    }
  }
}

void SinkCheckpoints::save(std::uint64_t id, std::string_view state) {
  member_.save(id, state, false);
  joining_.reset();
  member_.directory().prune();
}

bool has_checkpoints(const Directory& shared, const std::string& command) {
  const std::vector<std::string> sinks = shared.sinks();
  return std::any_of(sinks.begin(), sinks.end(), [&](const std::string& sink) {
    const std::optional<Checkpoint> newest = shared.read_newest(sink);
    return newest && newest->command == command;
  });
}

}  // namespace ep::recovery

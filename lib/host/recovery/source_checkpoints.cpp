#include "host/recovery/source_checkpoints.hpp"

#include <algorithm>

namespace ep::recovery {

SourceCheckpoints::SourceCheckpoints(const std::string& directory, std::string_view command)
    : member_(directory, std::string{command}, {}) {
  const Directory& shared = member_.directory();
  const Lock everything = shared.lock_all();

  // This source's sinks start only after it, so one that runs now is the killed run's, still draining.
  std::vector<std::string> fed;
  for (const std::string& sink : shared.sinks()) {
    const std::optional<Checkpoint> newest = shared.read_newest(sink);
    if (!newest || std::count(newest->sources.begin(), newest->sources.end(), member_.name()) == 0) continue;
    if (!shared.lock(sink, kPatienceWithKilled)) fail_as_in_use(shared);
    fed.push_back(sink);
  }

  id_ = shared.newest_complete();
  if (std::optional<Checkpoint> checkpoint = member_.resume(id_)) {
    resumed_ = std::move(checkpoint);
  }
  // A sink that was ahead must not vouch for checkpoints that this run is about to make differently.
  for (const std::string& sink : fed) shared.remove_after(sink, id_);
}

Control SourceCheckpoints::save_unchanged(bool last) {
  if (!resumed_) return save("", last);
  member_.save(++id_, resumed_->state, last, resumed_->version);
  return {.kind = Control::Kind::kCheckpoint, .id = id_};
}

Control SourceCheckpoints::save(std::string_view state, bool last) {
  member_.save(++id_, state, last);
  return {.kind = Control::Kind::kCheckpoint, .id = id_};
}

}  // namespace ep::recovery

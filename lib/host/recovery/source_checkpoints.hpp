// A source's part in recovery: it picks the checkpoint to go on from, and starts each new one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/stream/control.hpp"
#include "host/recovery/member.hpp"

namespace ep::recovery {

class SourceCheckpoints {
 public:
  // Finds the newest complete checkpoint. Throws Failure if this source has no sound part in it, or is
  // running already. `command` is Settings::command.
  SourceCheckpoints(const std::string& directory, std::string_view command);

  // For the `start` record.
  Lineage lineage() const { return member_.lineage(); }
  // The state to go on from, or nothing on a first run.
  const std::optional<Checkpoint>& resumed() const { return resumed_; }

  // Saves `state` durably, and returns the record to write next. `last` is for the one just before `end`.
  Control save(std::string_view state, bool last);
  // The same for a run that has read nothing: saves the state that it resumed, in that state's version.
  Control save_unchanged(bool last);

  // The newest checkpoint that every sink has made durable, or 0. Reads the directory.
  std::uint64_t newest_complete() const { return member_.directory().newest_complete(); }

 private:
  Member member_;
  std::optional<Checkpoint> resumed_;
  std::uint64_t id_ = 0;
};

}  // namespace ep::recovery

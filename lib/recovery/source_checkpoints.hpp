// A source's part in recovery: it picks the checkpoint to go on from, and starts each new one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "stream/control.hpp"

namespace ep::recovery {

class SourceCheckpoints {
 public:
  // Finds the newest complete checkpoint. Throws Failure if this source has no sound part in it, or is
  // running already. `command` is Settings::command.
  SourceCheckpoints(const std::string& directory, std::string_view command);
  ~SourceCheckpoints();

  // For the `start` record.
  Lineage lineage() const;
  // The state to go on from, or nothing on a first run.
  const std::optional<std::string>& resumed_state() const;

  // Saves `state` durably, and returns the record to write next. `last` is for the one just before `end`.
  Control save(std::string_view state, bool last);

  // The newest checkpoint that every sink has made durable, or 0. Reads the directory.
  std::uint64_t newest_complete() const;
};

}  // namespace ep::recovery

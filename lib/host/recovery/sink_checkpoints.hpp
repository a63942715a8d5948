// A sink's part in recovery: its files are what makes a checkpoint complete.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/recovery/member.hpp"

namespace ep::recovery {

class SinkCheckpoints {
 public:
  // Throws Failure, having changed nothing, if the stream does not go on from where this sink stands.
  SinkCheckpoints(const std::string& directory, const std::string& command, const Lineage& lineage);

  // On a first run there is none. Then save checkpoint 0 at once: it tells the others to wait for this sink.
  const std::optional<Checkpoint>& resumed() const { return resumed_; }

  // Call once the output is durable.
  void save(std::uint64_t id, std::string_view state);

 private:
  void refuse_other_pipelines(const Lineage& lineage) const;

  Member member_;
  std::optional<Lock> joining_;
  std::optional<Checkpoint> resumed_;
};

// Whether a sink with this command has checkpoints in `shared`, so that its output must not be emptied.
bool has_checkpoints(const Directory& shared, const std::string& command);

}  // namespace ep::recovery

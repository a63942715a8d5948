// One tool's place in the checkpoint directory, held for as long as it runs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/stream/control.hpp"
#include "host/recovery/directory.hpp"

namespace ep::recovery {

// How long to wait for the processes of a killed pipeline to notice, and go.
inline constexpr std::chrono::seconds kPatienceWithKilled{2};

class Member {
 public:
  // A member is known by its command and by the tools with state before it. Throws Failure if it is running.
  Member(const std::string& directory, std::string command, Lineage upstream);

  // Loads this member's part of checkpoint `id`, and forgets any later ones. Throws Failure, having changed
  // nothing, if it has no part in it. Checkpoint 0 is the beginning, for which there may be nothing.
  std::optional<Checkpoint> resume(std::uint64_t id);
  void save(std::uint64_t id, std::string_view state, bool last, std::uint64_t version = kStateVersion);

  // For the `start` record that this tool writes.
  Lineage lineage() const;

  const std::string& name() const { return name_; }
  const Directory& directory() const { return directory_; }

 private:
  [[noreturn]] void fail_as_stranger(std::uint64_t id) const;

  Directory directory_;
  std::string command_;
  Lineage upstream_;
  std::string name_;
  std::optional<Lock> lock_;
};

[[noreturn]] void fail_as_in_use(const Directory& directory);

}  // namespace ep::recovery

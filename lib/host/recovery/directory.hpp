// The directory that a pipeline's tools share. Each member has a folder, with a file for each checkpoint:
//
//   ep-detect-5f0c1b7e9a3d2c41/17.checkpoint
//
// A checkpoint is complete when every sink has a file for it or a later one.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/io/file.hpp"
#include "host/recovery/checkpoint.hpp"

namespace ep::recovery {

// Held until it is destroyed or the process dies.
using Lock = io::File;

class Directory {
 public:
  // Creates it if need be.
  explicit Directory(std::string path);

  // For looking at several members and changing them as one step.
  Lock lock_all() const;
  // Creates the member's folder. Gives nothing if another process still holds it after `patience`.
  std::optional<Lock> lock(const std::string& member, std::chrono::milliseconds patience = {}) const;

  // Those that have saved something, by name.
  std::vector<std::string> members() const;
  std::vector<std::string> sinks() const;
  // Ascending.
  std::vector<std::uint64_t> ids(const std::string& member) const;

  Checkpoint read(const std::string& member, std::uint64_t id) const;
  // Nothing if a running sink has removed it meanwhile.
  std::optional<Checkpoint> read_newest(const std::string& member) const;
  // Durably and atomically.
  void write(const std::string& member, const Checkpoint& checkpoint) const;
  void remove(const std::string& member, std::uint64_t id) const;
  void remove_after(const std::string& member, std::uint64_t id) const;

  std::uint64_t newest_complete() const;
  // Removes every file that the newest complete checkpoint has made needless.
  void prune() const;

  const std::string& path() const { return path_; }

 private:
  std::string folder(const std::string& member) const { return path_ + '/' + member; }
  std::string file(const std::string& member, std::uint64_t id) const;

  std::string path_;
};

}  // namespace ep::recovery

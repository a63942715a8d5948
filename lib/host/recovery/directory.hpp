// The directory that a pipeline's tools share. Each participant has a folder in it, such as
// ep-detect-5f0c1b7e9a3d2c41.
//
// A checkpoint is complete when every sink, and every participant that feeds one, has made it durable.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "host/recovery/folder.hpp"

namespace ep::recovery {

inline constexpr std::string_view kUpstreamFile = "upstream";
// In the folder of a sink that holds its output back until a checkpoint is complete: the newest checkpoint
// whose output it has delivered.
inline constexpr std::string_view kDeliveredFile = "delivered";
// In a sink's folder: its stream has ended, and everything is delivered.
inline constexpr std::string_view kEndedFile = "ended";
// In the folder of one of several sinks: the source has started, and this sink has not joined that run.
// Once the pipeline goes on without the sink, it holds what the upstream file held.
inline constexpr std::string_view kAbsentFile = "absent";

// In a sink's folder: it is running, and whatever other copy of it there was can no longer commit offsets.
inline constexpr std::string_view kReadyFile = "ready";

// What kDeliveredFile holds.
struct Delivered {
  std::uint64_t id = 0;
  bool has_offsets = false;  // The sink has committed its source's offsets too.

  static std::optional<Delivered> read(const Folder& sink);
  void write(const Folder& sink) const;
};

// This many checkpoints are kept for a sink that has yet to start. Their records fill a buffer of stdio.
inline constexpr std::uint64_t kKeptForLateSink = 100;
// At the end of a stream, such a sink is waited for this long.
inline constexpr std::chrono::seconds kTimeForSinkToAppear{2};

// The participants that have to agree on a checkpoint.
struct Pipeline {
  struct Sink {
    Folder folder;
    std::vector<std::string> upstream;

    bool is_relay() const;
  };

  // A relay counts only until a sink further on shows that the checkpoints do get through to it.
  bool supersedes(const Sink& sink) const;
  bool has_relay() const;

  std::vector<Sink> sinks;
  std::set<std::string> participants;  // The sinks, and all that feed them.
};

class Directory {
 public:
  // A directory that the user named, which holds one pipeline.
  static Directory named(std::string path) { return {std::move(path), false}; }
  // The one in the user's state directory, which holds all the pipelines that named none. Throws Failure if
  // the user has no home.
  static Directory automatic();

  bool is_automatic() const { return is_automatic_; }
  const std::string& path() const { return root_.path(); }
  // Its lock is for looking at several participants and changing them as one step.
  const Folder& root() const { return root_; }
  Folder folder(const std::string& participant) const { return Folder{path() + '/' + participant}; }
  // The folders of those that have saved something.
  std::vector<Folder> participants() const;

  // In a named directory every sink belongs to it, whether `participant` feeds that sink or not.
  Pipeline pipeline_of(const std::string& participant) const;
  // 0 if there is none.
  std::uint64_t newest_complete(const Pipeline& pipeline) const;
  // Removes every file that the newest complete checkpoint has made needless, and returns that checkpoint.
  // The caller holds the root's lock.
  std::uint64_t prune(const Pipeline& pipeline) const;

 private:
  Directory(std::string path, bool is_automatic) : root_(std::move(path)), is_automatic_(is_automatic) {}

  Folder root_;
  bool is_automatic_;
};

[[noreturn]] void fail_as_in_use(const Directory& directory);

}  // namespace ep::recovery

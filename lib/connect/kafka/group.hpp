// A consumer group as a place to keep offsets. We never join it: a member that is blocked on its output is
// thrown out, and a rebalance would take partitions away from the state that belongs to them.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "connect/kafka/client.hpp"

namespace ep::kafka {

struct Commit {
  Offset offset = 0;
  std::string metadata;

  bool operator==(const Commit&) const = default;
};
using Commits = std::map<Partition, Commit>;

Offsets offsets_of(const Commits& commits);

// Brokers drop the offsets of a group without members some days after their last commit.
inline constexpr std::chrono::minutes kRenewal{10};

// What a source hands to a sink, for a commit in its transaction.
struct GroupOffsets {
  std::string cluster;
  std::string group;
  Commits commits;

  std::string encode() const;
  static GroupOffsets decode(std::string_view bytes);
};

OffsetList list_of(const Commits& commits);

// Also if the brokers do not answer, but not if they refuse to.
bool may_have_members(const Client& client, const std::string& group);

class Group {
 public:
  // The client has `name` as its group.id.
  Group(Client& client, std::string name, Warn warn);

  // For those of `partitions` that have one. Throws Failure.
  Commits committed(std::span<const Partition> partitions) const;
  // The text that was committed with a partition's offset, or nothing. Throws Failure.
  std::string metadata(const Partition& partition) const;

  // Does not wait. A failure is a warning, since the next commit makes up for it.
  void commit(const Commits& commits);
  // Throws Failure unless the broker confirms it. After an interrupt that is a warning, so that the stream
  // still gets its end.
  void commit_and_wait(const Commits& commits);

 private:
  Error send(const Commits& commits);
  // The outcome of the commit in flight, if it comes in time.
  std::optional<Error> receive(int timeout_ms);
  Error refusal_or(Error error) const;
  std::string goal() const;

  Client& client_;
  std::string name_;
  Warn warn_;
  QueueHandle replies_;
  QueueHandle notices_;
  std::optional<Commits> in_flight_;
  Commits confirmed_;
  std::chrono::steady_clock::time_point confirmed_at_;
  Error reported_ = kNoError;
};

}  // namespace ep::kafka

#include "connect/kafka/commit_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace ep::kafka {
namespace {

std::string field_of(const Commit& commit, std::string_view name) {
  const std::string opening = fmt::format(" {}=", name);
  const std::size_t found = commit.metadata.find(opening);
  if (!commit.metadata.starts_with("ep ") || found == std::string::npos) return {};
  const std::size_t begin = found + opening.size();
  return commit.metadata.substr(begin, commit.metadata.find(' ', begin) - begin);
}

}  // namespace

Commits commits_of(const Position& position, std::string_view claim, std::string_view subscription) {
  Commits commits;
  for (const Cursor& cursor : position.cursors) {
    Commit& commit = commits[cursor.partition];
    commit = {std::min(cursor.next, cursor.first_too_new),
              fmt::format("ep claim={} cluster={} topic={} of={}", claim, position.cluster, cursor.topic_id,
                          subscription)};
    if (cursor.last && cursor.last->digest && cursor.last->offset < commit.offset) {
      commit.metadata += fmt::format(" last={}:{}", cursor.last->offset, *cursor.last->digest);
    }
  }
  return commits;
}

std::string claim_of(const Commit& commit) { return field_of(commit, "claim"); }

void add_new_partitions(Commits& commits, std::span<const Partition> partitions,
                        std::string_view subscription) {
  const auto is_ours = [&](const auto& entry) { return field_of(entry.second, "of") == subscription; };
  if (std::ranges::none_of(commits, is_ours)) return;
  for (const Partition& partition : partitions) commits.try_emplace(partition);
}

void adopt_notes(Position& position, const Commits& commits) {
  for (Cursor& cursor : position.cursors) {
    const auto found = commits.find(cursor.partition);
    // A mirror copies the notes to a cluster where offsets and ids are different.
    if (found == commits.end() || field_of(found->second, "cluster") != position.cluster) continue;
    cursor.topic_id = field_of(found->second, "topic");
    std::istringstream last{field_of(found->second, "last")};
    Offset offset = 0;
    char colon = 0;
    std::uint64_t digest = 0;
    if (last >> offset >> colon >> digest && offset >= 0 && offset < cursor.next)
      cursor.last = {offset, digest};
  }
}

}  // namespace ep::kafka

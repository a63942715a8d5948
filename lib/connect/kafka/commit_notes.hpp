// What a source notes in the metadata of the offsets that it commits, such as
// "ep claim=5f0c/ep-source-1b7e cluster=Mk3O topic=9a3d of=77e0 last=41:7731". With it, a run that has only
// the group's offsets can tell that the topic is still the same, and whose checkpoints they belong to.
#pragma once

#include <string>
#include <string_view>

#include "connect/kafka/group.hpp"
#include "connect/kafka/position.hpp"

namespace ep::kafka {

// Where a group is to go on. `claim` is one word, or empty, and `subscription` a Subscription::digest().
Commits commits_of(const Position& position, std::string_view claim, std::string_view subscription);
// Empty for a commit of another program, as when the user has reset the offsets.
std::string claim_of(const Commit& commit);
// For a position that starts from these commits.
void adopt_notes(Position& position, const Commits& commits);

// ep commits all partitions of a subscription at once, so any others are new. They get the offset 0.
void add_new_partitions(Commits& commits, std::span<const Partition> partitions,
                        std::string_view subscription);

}  // namespace ep::kafka

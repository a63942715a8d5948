#include "host/recovery/member.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace ep::recovery {
namespace {

// Without a sink no checkpoint completes and nothing is pruned. This many are kept for one that starts late.
constexpr std::uint64_t kKeptWithoutSink = 100;

std::string_view tool_of(std::string_view command) { return command.substr(0, command.find(' ')); }

}  // namespace

Member::Member(const std::string& directory, std::string command, Lineage upstream)
    : directory_(directory),
      command_(std::move(command)),
      upstream_(std::move(upstream)),
      name_(fmt::format("{}-{:016x}", tool_of(command_), hash_bytes(upstream_.upstream + '\n' + command_))),
      lock_(directory_.lock(name_, kPatienceWithKilled)) {
  if (!lock_) fail_as_in_use(directory_);
  if (upstream_.sources.empty()) upstream_.sources.push_back(name_);
}

std::optional<Checkpoint> Member::resume(std::uint64_t id) {
  const std::vector<std::uint64_t> saved = directory_.ids(name_);
  const auto later = std::upper_bound(saved.begin(), saved.end(), id);
  std::optional<Checkpoint> checkpoint;
  if (later != saved.begin()) checkpoint = directory_.read(name_, *std::prev(later));
  if (saved.empty() && id > 0) fail_as_stranger(id);

  // Checkpoint 1 is pruned only once a later one is complete, so without it we were past the beginning.
  const bool found =
      checkpoint ? checkpoint->id == id || checkpoint->last : id == 0 && (saved.empty() || saved[0] == 1);
  if (!found) {
    throw Failure{fmt::format(
        "the checkpoint directory {} is damaged: the sinks' part is at {}, and {} does not match it. "
        "Restore it, or remove the whole directory to start afresh",
        printable(directory_.path()), id, name_)};
  }
  directory_.remove_after(name_, id);
  upstream_.resumed_from = id;
  return checkpoint;
}

void Member::fail_as_stranger(std::uint64_t id) const {
  std::string known;
  for (const std::string& member : directory_.members()) {
    const std::optional<Checkpoint> other =
        member.starts_with(tool_of(command_)) ? directory_.read_newest(member) : std::nullopt;
    if (other) known += "\n  saved by:  " + printable(other->command);
    if (other && other->command == command_) known += " (behind other tools than now)";
  }
  throw Failure{fmt::format(
      "checkpoint {} in {} holds no state for this command: the pipeline has changed, or the directory is "
      "another pipeline's. Undo the change, or use an empty directory to start afresh{}\n  running:   {}",
      id, printable(directory_.path()), known, printable(command_))};
}

void Member::save(std::uint64_t id, std::string_view state, bool last, std::uint64_t version) {
  directory_.write(name_, {.id = id,
                           .last = last,
                           .command = command_,
                           .sources = upstream_.sources,
                           .state = std::string{state},
                           .version = version});
  if (id > kKeptWithoutSink + 1 && directory_.sinks().empty()) {
    directory_.remove(name_, id - kKeptWithoutSink);
  }
}

Lineage Member::lineage() const {
  return {.resumed_from = upstream_.resumed_from, .upstream = name_, .sources = upstream_.sources};
}

void fail_as_in_use(const Directory& directory) {
  throw Failure{fmt::format(
      "the checkpoint directory {} is in use by another pipeline; each needs its own. (If one pipeline holds "
      "the same command twice, give one of them a --checkpoint-name.)",
      printable(directory.path()))};
}

}  // namespace ep::recovery

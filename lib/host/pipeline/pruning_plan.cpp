#include "host/pipeline/pruning_plan.hpp"

#include <algorithm>
#include <set>

#include "core/stream/reserved.hpp"

namespace ep::pipeline {
namespace {

// Apart from what its operator does with them, a stage may write events to a file, or refuse long ones.
bool needs_whole_events(const LaterStage& stage) {
  const run::Settings& settings = stage.settings;
  return stage.job.channel == nullptr || settings.errors_path || settings.late_path ||
         !settings.side_outputs.empty() || settings.max_record != run::Settings{}.max_record;
}

}  // namespace

std::optional<std::vector<std::string>> members_used(std::span<const LaterStage> stages) {
  json::Usage usage = json::Usage::whole();
  for (std::size_t i = stages.size(); i-- > 0;) {
    const LaterStage& stage = stages[i];
    usage = needs_whole_events(stage) ? json::Usage::whole() : stage.job.op->carries(usage);
    if (!usage.is_whole()) usage.add(stage.job.op->projection().usage());
  }
  if (usage.is_whole()) return std::nullopt;
  std::set<std::string> names;
  for (const json::Usage::Names& path : usage.paths) names.insert(path.front());
  // Such a name is spelled in another way inside a pair of ep-join.
  if (std::ranges::any_of(names, is_reserved_name)) return std::nullopt;
  return std::vector<std::string>{names.begin(), names.end()};
}

run::Pruning plan_pruning(const run::Job& source, std::span<const std::string> members,
                          std::span<const LaterStage> stages) {
  run::Pruning pruning;
  for (const std::string& name : members) {
    json::Projection member;
    const json::Slot slot = member.add({name}, json::Projection::Presence::kOptional);
    pruning.members.add(name, source.scan_also(member)[slot]);
  }
  for (const LaterStage& stage : stages) {
    pruning.channels.push_back(stage.job.channel);
    const Operator& op = *stage.job.op;
    if (!op.carries(json::Usage::whole()).is_whole()) break;
    pruning.are_events_held |= op.has_state();
  }
  return pruning;
}

}  // namespace ep::pipeline

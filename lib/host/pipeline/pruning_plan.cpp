#include "host/pipeline/pruning_plan.hpp"

#include <algorithm>
#include <set>

#include "core/stream/reserved.hpp"

namespace ep::pipeline {

std::optional<std::vector<std::string>> members_used(std::span<const LaterStage> stages) {
  json::Usage usage = json::Usage::whole();
  for (std::size_t i = stages.size(); i-- > 0;) {
    const LaterStage& stage = stages[i];
    const bool is_whole = stage.job.channel == nullptr || run::needs_whole_events(stage.settings);
    usage = is_whole ? json::Usage::whole() : stage.job.op->carries(usage);
    if (!usage.is_whole()) usage.add(stage.job.op->projection().usage());
  }
  if (usage.is_whole()) return std::nullopt;
  std::set<std::string> names;
  for (const json::Usage::Names& path : usage.paths) names.insert(path.front());
  // Such a name is spelled in another way inside a pair of ep-join.
  if (std::ranges::any_of(names, is_reserved_name)) return std::nullopt;
  return std::vector<std::string>{names.begin(), names.end()};
}

bool use_envelopes(std::span<const LaterStage> stages) {
  if (stages.empty() || stages.front().job.channel == nullptr) return true;
  return run::uses_envelopes(stages.front().job, stages.front().settings, use_envelopes(stages.subspan(1)));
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

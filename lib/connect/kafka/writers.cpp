#include "connect/kafka/writers.hpp"

#include <algorithm>
#include <vector>

#include "connect/io/clock.hpp"
#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

constexpr Duration kBetweenListings = std::chrono::seconds{10};
// How long a topic must have gone on without a writer for that to count as retired.
constexpr Duration kRetirement = std::chrono::minutes{5};

TopicChoice inputs_of(const Progress& progress) {
  TopicChoice topics;
  try {
    for (const std::string& input : progress.inputs) topics.add(input);
  } catch (const UsageError&) {
    return {};  // No sink wrote this receipt.
  }
  return topics;
}

}  // namespace

std::optional<Writer> Writers::find_slowest(const std::stop_token& stop) {
  std::set<std::string> names = upstream_of(subscription_.topics());
  if (io::now() - listed_at_ > kBetweenListings) {
    listed_at_ = io::now();
    for (const std::string& name : list_sink_groups(subscription_.client(), stop)) {
      if (!groups_.contains(name)) names.insert(name);
    }
  }
  refresh(names, stop);

  std::optional<Writer> slowest;
  for (const auto& [name, group] : groups_) {
    if (!group.progress || !subscription_.topics().contains(group.topic)) continue;
    if (slowest && slowest->progress.watermark <= group.progress->watermark) continue;
    Writer writer{name, group.topic, *group.progress};
    if (!feeds_itself(writer) && !is_retired(writer)) slowest = std::move(writer);
  }
  return slowest;
}

void Writers::refresh(const std::set<std::string>& names, const std::stop_token& stop) {
  for (auto& [name, group] : fetch_sink_groups(subscription_.client(), names, stop)) {
    if (group.topic.empty()) {
      groups_.erase(name);
    } else {
      groups_[name] = std::move(group);
    }
  }
}

// The groups that write these topics, those that write their inputs, and so on.
std::set<std::string> Writers::upstream_of(const TopicChoice& topics) const {
  std::set<std::string> found;
  for (std::vector<TopicChoice> open{topics}; !open.empty();) {
    const TopicChoice next = std::move(open.back());
    open.pop_back();
    for (const auto& [name, group] : groups_) {
      if (next.contains(group.topic) && found.insert(name).second && group.progress)
        open.push_back(inputs_of(*group.progress));
    }
  }
  return found;
}

// Pipelines in a circle would wait for each other for ever.
bool Writers::feeds_itself(const Writer& writer) const {
  return upstream_of(inputs_of(writer.progress)).contains(writer.group);
}

// Nothing tells a pipeline that was stopped for good from one that will be back, except that its topic goes
// on without it. A writer that is back renews its receipt before it sends anything.
bool Writers::is_retired(const Writer& writer) const {
  constexpr int kTimeoutMillis = 2000;
  const ProcessingTime since = writer.progress.reported_at + kRetirement;
  if (io::now() < since) return false;
  const auto has_taken_over = [&](const auto& entry) {
    const SinkGroup& other = entry.second;
    return other.topic == writer.topic && other.progress && other.progress->reported_at > since;
  };
  if (std::ranges::any_of(groups_, has_taken_over)) return true;
  return subscription_.has_messages_since(writer.topic, since, kTimeoutMillis);
}

}  // namespace ep::kafka

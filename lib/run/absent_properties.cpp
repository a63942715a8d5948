#include "run/absent_properties.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "json/path.hpp"
#include "json/text.hpp"
#include "json/walk.hpp"

namespace ep::run {
namespace {

// Names are gathered from each of the first events, and after that from one in so many.
constexpr std::uint64_t kSampleEvery = 1009;
constexpr std::size_t kMostNames = 1000;
constexpr std::size_t kLongestName = 200;

}  // namespace

AbsentProperties::AbsentProperties(const json::Projection& projection)
    : nodes_(projection.nodes()), names_(nodes_.size()) {
  std::vector<bool> expected(nodes_.size());
  for (auto slot = static_cast<json::Slot>(nodes_.size() - 1); slot > 0; --slot) {
    if (!nodes_[slot].expected && !expected[slot]) continue;
    expected[nodes_[slot].parent] = true;
    absent_.push_back(slot);
  }
  std::reverse(absent_.begin(), absent_.end());
}

void AbsentProperties::look_for_absent(const json::Fields& fields) {
  std::erase_if(absent_, [&](json::Slot slot) { return !fields[slot].empty(); });
  if (++events_ > kSampleEvery && events_ % kSampleEvery != 0) return;
  for (const json::Slot slot : absent_) sample_names(nodes_[slot].parent, fields[nodes_[slot].parent]);
}

void AbsentProperties::sample_names(json::Slot parent, std::string_view object) {
  if (json::kind_of(object) != json::Kind::kObject) return;
  try {
    for (const json::Member& member : json::Members{object}) {
      if (names_[parent].size() == kMostNames) return;
      if (member.key.size() <= kLongestName) names_[parent].insert(json::unquote(member.key));
    }
  } catch (const RecordError&) {
    // Ignored: looking for a suggestion must not decide an event's fate.
  }
}

std::vector<std::string> AbsentProperties::take_warnings() {
  std::vector<std::string> warnings;
  if (events_ == 0) return warnings;
  for (const json::Slot slot : absent_) {
    const bool parent_absent = std::binary_search(absent_.begin(), absent_.end(), nodes_[slot].parent);
    if (!parent_absent) warnings.push_back(warning(slot));
  }
  absent_.clear();
  return warnings;
}

std::string AbsentProperties::warning(json::Slot slot) const {
  const json::Projection::Node& node = nodes_[slot];
  const std::vector<std::string> names{names_[node.parent].begin(), names_[node.parent].end()};
  std::string message = fmt::format("warning: no event had the property {}", spell(node.parent, node.name));
  if (const std::optional<std::string> near = nearest(node.name, names)) {
    message += fmt::format("; did you mean {}?", spell(node.parent, *near));
  }
  return message;
}

std::string AbsentProperties::spell(json::Slot parent, const std::string& name) const {
  json::Path path{{.name = name}};
  for (; parent != 0; parent = nodes_[parent].parent)
    path.insert(path.begin(), {.name = nodes_[parent].name});
  return printable(json::to_string(path));
}

}  // namespace ep::run

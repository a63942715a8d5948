#include "core/engine/absent_properties.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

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

bool AbsentProperties::look_for_absent(const json::Fields& fields) {
  try {
    const bool found = std::erase_if(absent_, [&](json::Slot slot) { return is_in(fields, slot); }) > 0;
    ++events_;
    if (events_ > kSampleEvery && events_ % kSampleEvery != 0) return found;
    for (const json::Slot slot : absent_) {
      const json::Slot parent = nodes_[slot].parent;
      sample_names(parent, fields[parent]);
      if (!nodes_[slot].in_elements || json::kind_of(fields[parent]) != json::Kind::kArray) continue;
      for (const std::string_view element : json::Elements{fields[parent]}) sample_names(parent, element);
    }
    return found;
  } catch (const RecordError&) {
    return true;  // Looking for a suggestion must not decide an event's fate.
  }
}

bool AbsentProperties::is_in(const json::Fields& fields, json::Slot slot) const {
  const json::Projection::Node& node = nodes_[slot];
  if (!node.in_elements || fields[node.parent].empty()) return !fields[slot].empty();
  // Anything but an array of objects is beyond this simple look.
  if (json::kind_of(fields[node.parent]) != json::Kind::kArray)
    return json::kind_of(fields[node.parent]) != json::Kind::kNull;
  for (const std::string_view element : json::Elements{fields[node.parent]}) {
    if (json::kind_of(element) == json::Kind::kArray || !json::find_member(element, node.name).empty())
      return true;
  }
  return false;
}

void AbsentProperties::sample_names(json::Slot parent, std::string_view object) {
  if (json::kind_of(object) != json::Kind::kObject) return;
  for (const json::Member& member : json::Members{object}) {
    if (names_[parent].size() == kMostNames) return;
    if (member.key.size() <= kLongestName) names_[parent].insert(json::unquote(member.key));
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
  std::string message = fmt::format("warning: no event had the property {}", spell(slot, node.name));
  if (const std::optional<std::string> near = nearest(node.name, names)) {
    message += fmt::format("; did you mean {}?", spell(slot, *near));
  }
  return message;
}

// The path of `slot`, with `name` in the place of its own.
std::string AbsentProperties::spell(json::Slot slot, const std::string& name) const {
  json::Path path{{.name = name}};
  if (nodes_[slot].in_elements) path.insert(path.begin(), {.kind = json::Step::Kind::kEveryElement});
  while ((slot = nodes_[slot].parent) != 0) path.insert(path.begin(), {.name = nodes_[slot].name});
  return printable(json::to_string(path));
}

}  // namespace ep::run

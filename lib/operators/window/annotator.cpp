#include "operators/window/annotator.hpp"

#include <algorithm>
#include <array>

namespace ep::window {
namespace {

json::Editor editor_for(const std::vector<std::string>& names) {
  json::Edits edits;
  for (const std::string& name : names) edits.set.push_back({{.name = name}});
  return json::Editor{edits};
}

}  // namespace

Annotator::Annotator(const std::vector<std::string>& names, json::Projection& projection)
    : editor_(editor_for(names)), incomplete_editor_(editor_for({std::string{kIncompleteName}})) {
  for (const std::string& name : names) {
    names_.emplace_back(name, name);
    slots_.push_back(projection.add({name}, json::Projection::Presence::kOptional));
  }
}

bool Annotator::collides_with(const Event& event) const {
  return std::ranges::any_of(slots_, [&](json::Slot slot) { return !(*event.fields)[slot].empty(); });
}

std::string_view Annotator::apply(std::string_view object, bool collides,
                                  std::span<const std::string_view> values, bool incomplete) {
  if (collides) {
    object = editor_.apply(object, values);
  } else {
    operators::reopen(object_, object);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      names_[i].append_to(object_);
      object_.append(values[i]);
    }
    object_.push_back('}');
    object = object_.view();
  }
  return incomplete ? incomplete_editor_.apply(object, std::array<std::string_view, 1>{"true"}) : object;
}

}  // namespace ep::window

#include "operators/transform/assignments.hpp"

#include <algorithm>
#include <memory>

#include "core/json/edit.hpp"
#include "core/json/walk.hpp"
#include "sql/value/json.hpp"

namespace ep::operators {
namespace {

// Whether one of the two leads to the other, or into it.
bool overlap(const json::Path& path, const std::vector<std::string>& names) {
  for (std::size_t i = 0; i < std::min(path.size(), names.size()); ++i) {
    if (path[i].kind != json::Step::Kind::kMember || path[i].name != names[i]) return false;
  }
  return true;
}

}  // namespace

void Assignments::add(json::Path path, sql::Expression expression) {
  paths_.push_back(std::move(path));
  expressions_.push_back(std::move(expression));
  is_read_.push_back(false);
  values_.emplace_back();
}

std::optional<sql::Binding> Assignments::bind_property(const sql::Node& property) {
  std::optional<std::size_t> last;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (!overlap(paths_[i], property.names)) continue;
    is_read_[i] = true;
    last = i;
  }
  if (!last) return std::nullopt;
  if (paths_[*last].size() > property.names.size()) return bind_edited(property.names.front());
  return sql::Binding{.read = [this, index = *last](const Event&, Arena&) { return values_[index]; },
                      .type = expressions_[*last].type(),
                      .names_used = paths_[*last].size()};
}

// Something inside the property was assigned, so its value exists only once the event is edited.
sql::Binding Assignments::bind_edited(const std::string& name) {
  const auto editor = std::make_shared<json::Editor>(json::Edits{.set = paths_, .keep = {{{.name = name}}}});
  return {.read = [this, editor, name, count = paths_.size()](const Event& event, Arena& arena) {
    return Value::json(arena.keep(json::find_member(editor->apply(event.object, as_json(count)), name)));
  }};
}

bool Assignments::is_deterministic() const {
  return std::all_of(expressions_.begin(), expressions_.end(),
                     std::mem_fn(&sql::Expression::is_deterministic));
}

void Assignments::evaluate_all(const Event& event) {
  for (std::size_t i = 0; i < paths_.size(); ++i) evaluate(i, event);
}

std::span<const std::string_view> Assignments::as_json(std::size_t count) {
  text_.clear();
  ends_.clear();
  for (std::size_t i = 0; i < count; ++i) {
    append_json(text_, values_[i]);
    ends_.push_back(text_.size());
  }
  texts_.clear();
  std::size_t begin = 0;
  for (const std::size_t end : ends_) {
    texts_.push_back(text_.view().substr(begin, end - begin));
    begin = end;
  }
  return texts_;
}

}  // namespace ep::operators

#include "operators/transform/transform.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "sql/compiler/path_parser.hpp"
#include "sql/value/json.hpp"

namespace ep::operators {
namespace {

// `--rename a.b=a.c` means `--rename a.b=c`.
std::string_view without_parent(std::string_view name, const json::Path& path) {
  const std::string parent = json::to_string({path.begin(), path.end() - 1}) + '.';
  return path.size() > 1 && name.starts_with(parent) ? name.substr(parent.size()) : name;
}

void check_root(const sql::Expression& root, const Assignments& assignments) {
  if (const Type type = root.type().id; !is_open(type) && !has_entries(type) && type != Type::kString) {
    throw UsageError{fmt::format("--root needs an object, not {}: {}", describe(type), excerpt(root.text()))};
  }
  for (std::size_t i = 0; i < assignments.paths().size(); ++i) {
    if (assignments.is_read(i)) continue;
    throw UsageError{
        fmt::format("--root comes after the assignments and would discard {}; "
                    "to add to the new event, use a second ep-transform",
                    json::to_string(assignments.paths()[i]))};
  }
}

}  // namespace

Transform::Transform(const Options& options, const sql::Language& language)
    : options_(options), language_(language), starts_empty_(options.only && options.keep.empty()) {
  if (options.only && options.root) throw UsageError{"--only and --root exclude each other"};
  if (starts_empty_ && options.assignments.empty()) {
    throw UsageError{"--only keeps what was assigned, and nothing is: give NAME=EXPR, or use --keep PATH"};
  }
  const sql::Compiler compiler{language, projection_, &assignments_};
  for (const auto& [name, text] : options.assignments) {
    json::Path path = sql::parse_path("assignment", name);
    refuse_reserved_name("assignment", path.front().name);
    assignments_.add(std::move(path), compiler.expression(name, text));
  }
  if (options.root) check_root(root_.emplace(compiler.expression("--root", *options.root)), assignments_);

  json::Edits edits = compile_selection(options);
  if (!root_) {
    if (edits.empty()) prepare_appending();
    if (!edits.keep.empty() && options.assignments.empty() && edits.drop.empty() && edits.rename.empty()) {
      prepare_picking(edits.keep);
    }
    edits.set = assignments_.paths();
    if (options.only && !starts_empty_) {
      edits.keep.insert(edits.keep.end(), edits.set.begin(), edits.set.end());
    }
  }
  if (!edits.empty()) editor_.emplace(edits);
}

std::unique_ptr<Operator> Transform::replicate() const {
  const bool deterministic = assignments_.is_deterministic() && (!root_ || root_->is_deterministic());
  return deterministic ? std::make_unique<Transform>(options_, language_) : nullptr;
}

json::Usage Transform::carries(const json::Usage& of_results) const {
  const bool selects = options_.only || root_ || !options_.keep.empty();
  json::Usage usage = selects ? json::Usage{} : of_results;
  for (const json::Path& path : assignments_.paths()) {
    // An assignment inside a property edits the event itself. Another takes the place of what has its name.
    if (path.size() > 1) return json::Usage::whole();
    if (!starts_empty_) usage.paths.push_back({path.front().name});
  }
  return usage;
}

json::Edits Transform::compile_selection(const Options& options) {
  json::Edits edits;
  for (const std::string& text : options.keep) edits.keep.push_back(compile_selected_path("--keep", text));
  for (const std::string& text : options.drop) edits.drop.push_back(compile_selected_path("--drop", text));
  for (const auto& [text, name] : options.rename) {
    const json::Path path = compile_selected_path("--rename", text);
    const json::Rename& rename =
        edits.rename.emplace_back(json::Rename{path, parse_any_name("--rename", without_parent(name, path))});
    if (rename.path.size() == 1) refuse_reserved_name("--rename", rename.name);
  }
  return edits;
}

// Also asks for the property, so that a misspelled one gets a warning.
json::Path Transform::compile_selected_path(std::string_view label, std::string_view text) {
  json::Path path = sql::parse_path(label, text);
  if (path.front().name == "_ep") refuse_reserved_name(label, "_ep");
  const auto shares_start = [&](const json::Path& assigned) { return assigned.front() == path.front(); };
  if (root_ || std::any_of(assignments_.paths().begin(), assignments_.paths().end(), shares_start)) {
    return path;
  }
  std::vector<std::string> names;
  for (const json::Step& step : path) {
    if (step.kind != json::Step::Kind::kMember) break;
    names.push_back(step.name);
  }
  projection_.add(names);
  return path;
}

void Transform::prepare_appending() {
  const std::vector<json::Path>& paths = assignments_.paths();
  for (const json::Path& path : paths) {
    if (path.size() > 1 || std::count(paths.begin(), paths.end(), path) > 1) return;
  }
  for (const json::Path& path : paths) {
    keys_.emplace_back("assignment", path.front().name);
    if (!starts_empty_) {
      slots_.push_back(projection_.add({path.front().name}, json::Projection::Presence::kOptional));
    }
  }
}

void Transform::prepare_picking(const std::vector<json::Path>& paths) {
  if (std::ranges::any_of(paths, [](const json::Path& path) { return path.size() > 1; })) return;
  picker_.emplace();
  for (const json::Path& path : paths) picker_->add(path.front().name, projection_.add({path.front().name}));
}

void Transform::on_event(const Event& event, ProcessingTime /*now*/, Output& out) {
  out.event(event.with_object(can_append(event) ? append(event) : edit(event)));
}

bool Transform::can_append(const Event& event) const {
  const auto is_taken = [&](json::Slot slot) { return !(*event.fields)[slot].empty(); };
  return !keys_.empty() && std::none_of(slots_.begin(), slots_.end(), is_taken);
}

std::string_view Transform::append(const Event& event) {
  if (starts_empty_) {
    object_.clear();
    object_.push_back('{');
  } else {
    reopen(object_, event.object);
  }
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    keys_[i].append_to(object_);
    append_json(object_, assignments_.evaluate(i, event));
  }
  object_.push_back('}');
  return object_.view();
}

std::string_view Transform::edit(const Event& event) {
  if (picker_) {
    object_.clear();
    picker_->append(object_, event.object, *event.fields);
    return object_.view();
  }
  assignments_.evaluate_all(event);
  if (root_) return nesting_.take_out(editor_ ? editor_->apply(new_root(event)) : new_root(event));
  if (!editor_) return event.object;
  return editor_->apply(starts_empty_ ? "{}" : event.object,
                        assignments_.as_json(assignments_.paths().size()));
}

std::string_view Transform::new_root(const Event& event) {
  object_.clear();
  const Value value = root_->evaluate_verbatim(event);
  // JSON_OBJECT and JSON_QUERY give their objects as text.
  if (root_->type().id == Type::kString && value.type() == Type::kString && !json::validate(value.text())) {
    json::append_compact(object_, value.text());
  } else {
    append_json(object_, value);
  }
  if (json::kind_of(object_.view()) != json::Kind::kObject) {
    throw RecordError{
        fmt::format("--root: {} is not an object: {}", excerpt(root_->text()), excerpt(object_.view()))};
  }
  return object_.view();
}

}  // namespace ep::operators

#include "core/json/projection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/dotted_keys.hpp"
#include "core/json/extraction.hpp"
#include "core/json/shapes.hpp"
#include "core/json/text.hpp"

namespace ep::json {
namespace {

// Learning shapes pays only for a Fields that is used again and again.
constexpr std::size_t kScansBeforeShapes = 16;

std::uint64_t new_revision() {
  static std::atomic<std::uint64_t> revisions{0};
  return ++revisions;
}

bool has_braces(std::string_view text) { return text.starts_with('{') && text.ends_with('}'); }

std::optional<SyntaxError> explain(std::string_view text, std::size_t max_depth) {
  if (std::optional<SyntaxError> error = validate_plainly(text, max_depth)) return error;
  if (has_braces(trim(text))) return std::nullopt;
  return SyntaxError{0, fmt::format("an event must be an object, not {}", describe(kind_of(trim(text))))};
}

}  // namespace

Fields::Fields() = default;
Fields::Fields(Fields&&) noexcept = default;
Fields& Fields::operator=(Fields&&) noexcept = default;
Fields::~Fields() = default;

void Fields::save(StateWriter& out, std::size_t slots) const {
  for (const std::string_view value : std::span{values_}.first(slots).subspan(1)) {
    out.number(value.size());
    if (!value.empty()) out.number(static_cast<std::size_t>(value.data() - values_[0].data()));
  }
}

void Fields::restore(StateReader& in, std::string_view object, std::size_t slots) {
  values_.resize(slots);
  values_[0] = object;
  for (std::string_view& value : std::span{values_}.subspan(1)) {
    const std::size_t size = in.index(object.size() + 1);
    value = size == 0 ? std::string_view{} : object.substr(in.index(object.size() - size + 1), size);
  }
}

Projection::Projection(simd::Instructions instructions)
    : instructions_(instructions), revision_(new_revision()) {}

Slot Projection::add(const std::vector<std::string>& names, Presence presence) {
  Slot slot = 0;
  for (const std::string& name : names) slot = add_child(slot, name);
  nodes_[slot].is_read = true;
  nodes_[slot].expected |= presence == Presence::kExpected;

  // A dotted key may begin at any name. As in find_path(), the deepest and then the shortest is preferred.
  Slot parent = slot;
  for (auto first = names.end(); first != names.begin();) {
    parent = nodes_[parent].parent;
    std::string key = *--first;
    for (auto last = first + 1; last != names.end() && std::cmp_less(last - first, kMostNamesInKey); ++last) {
      key.append(".").append(*last);
      add_fallback({slot, add_child(parent, key), {last + 1, names.end()}});
    }
  }
  return slot;
}

std::vector<Slot> Projection::include(const Projection& other) {
  std::vector<Slot> slots{0};
  for (const Node& node : std::span{other.nodes_}.subspan(1)) {
    Node& own = nodes_[slots.emplace_back(add_child(slots[node.parent], node.name))];
    own.is_read |= node.is_read;
    own.expected |= node.expected;
    own.in_elements |= node.in_elements;
  }
  for (const Fallback& fallback : other.fallbacks_) {
    add_fallback({slots[fallback.target], slots[fallback.dotted_key], fallback.rest});
  }
  return slots;
}

Usage Projection::usage() const {
  Usage usage;
  for (Slot slot = 0; slot < nodes_.size(); ++slot) {
    if (!nodes_[slot].is_read) continue;
    Usage::Names& path = usage.paths.emplace_back();
    for (Slot step = slot; step != 0; step = nodes_[step].parent)
      path.insert(path.begin(), nodes_[step].name);
  }
  return usage;
}

void Projection::add_fallback(Fallback fallback) {
  nodes_[fallback.dotted_key].is_read = true;
  if (std::ranges::find(fallbacks_, fallback) == fallbacks_.end()) fallbacks_.push_back(std::move(fallback));
}

inline void Projection::apply_fallbacks(Fields& fields) const {
  for (const Fallback& fallback : fallbacks_) {
    const std::string_view dotted = fields[fallback.dotted_key];
    if (dotted.empty() || !fields[fallback.target].empty()) continue;
    fields.values_[fallback.target] = find_path(dotted, fallback.rest);
  }
}

void Projection::expect_in_elements(Slot array, const std::string& name) {
  const Slot slot = add_child(array, name);
  nodes_[slot].expected = nodes_[slot].in_elements = true;
}

Slot Projection::add_child(Slot parent, const std::string& name) {
  for (const Slot child : nodes_[parent].children) {
    if (nodes_[child].name == name) return child;
  }
  revision_ = new_revision();
  const auto child = static_cast<Slot>(nodes_.size());
  nodes_[parent].children.push_back(child);
  nodes_[parent].initials |= initial_bit(name.empty() ? '"' : name.front()) | initial_bit('\\');
  nodes_.push_back({.name = name, .parent = parent});
  return child;
}

inline void Projection::reset(Fields& fields, std::string_view object) const {
  if (fields.revision_ != revision_) [[unlikely]] {
    fields.revision_ = revision_;
    fields.values_.resize(nodes_.size());
    fields.shapes_.reset();
    fields.scans_without_shapes_ = 0;
  }
  fields.values_[0] = object;
}

void Projection::scan(std::string_view object, Fields& fields) const {
  reset(fields, object);
  if (nodes_.size() == 1) return;
  if (!fields.shapes_ || !fields.shapes_->skim(object, fields.values_.data())) scan_any_shape(object, fields);
  apply_fallbacks(fields);
}

std::optional<SyntaxError> Projection::validate_and_scan(std::string_view text, Fields& fields,
                                                         std::size_t max_depth) const {
  const std::string_view object = has_braces(text) ? text : trim(text);
  reset(fields, object);
  if (!fields.shapes_ || !fields.shapes_->check(object, fields.values_.data(), max_depth)) {
    return validate_any_shape(text, fields, max_depth);
  }
  fields.may_have_reserved_key_ = fields.shapes_->met_reserved_key();
  apply_fallbacks(fields);
  return std::nullopt;
}

[[gnu::noinline]] void Projection::scan_any_shape(std::string_view object, Fields& fields) const {
  object = trim(object);
  if (!has_braces(object) || !extract(instructions_, nodes_, object, fields.values_.data())) {
    throw RecordError{explain(object, kDeepestAllowed).value_or(SyntaxError{}).message()};
  }
  learn_shape(fields, object);
}

[[gnu::noinline]] std::optional<SyntaxError> Projection::validate_any_shape(std::string_view text,
                                                                            Fields& fields,
                                                                            std::size_t max_depth) const {
  const std::string_view object = trim(text);
  if (has_braces(object) && check_and_extract(instructions_, nodes_, object, fields.values_.data(), max_depth,
                                              fields.may_have_reserved_key_)) {
    learn_shape(fields, object);
    apply_fallbacks(fields);
    return std::nullopt;
  }
  if (std::optional<SyntaxError> error = explain(text, max_depth)) return error;
  // Valid, but nested too deeply for the fast check.
  scan(object, fields);
  fields.may_have_reserved_key_ = true;
  return std::nullopt;
}

void Projection::learn_shape(Fields& fields, std::string_view object) const {
  if (!fields.shapes_ && ++fields.scans_without_shapes_ > kScansBeforeShapes) {
    fields.shapes_ = std::make_unique<Shapes>(instructions_);
  }
  if (fields.shapes_) fields.shapes_->offer(nodes_, object);
}

}  // namespace ep::json

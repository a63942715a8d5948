#include "json/projection.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/utf8.hpp"
#include "json/scanner.hpp"
#include "json/text.hpp"

namespace ep::json {
namespace {

// One of 64 bits, so that most unwanted keys are dismissed without a comparison.
std::uint64_t sieve_bit(char first, std::size_t size) {
  return std::uint64_t{1} << ((static_cast<unsigned char>(first) + 11 * size) % 64);
}

// Names are short, and a call to memcmp would cost more than this loop.
bool same_name(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return false;
  }
  return true;
}

SyntaxError explain(std::string_view text, std::size_t max_depth) {
  if (std::optional<SyntaxError> error = validate(text, max_depth)) return *std::move(error);
  return {0, fmt::format("an event must be an object, not {}", describe(kind_of(trim(text))))};
}

}  // namespace

// One pass over one event.
class Extraction {
 public:
  static bool can_read(std::string_view text) { return text.starts_with('{') && text.ends_with('}'); }

  Extraction(const Projection& projection, std::string_view object, Fields& fields, std::size_t max_depth)
      : scanner_(object, max_depth), object_(object), nodes_(projection.nodes().data()), fields_(fields) {
    fields.values_.resize(projection.nodes().size());
    for (std::string_view& value : fields.values_) value = {};
    fields.values_[0] = object;
    fields.may_have_reserved_key_ = false;
  }

  bool read_all() {
    const char* const end = scanner_.object(
        object_.data(), [&](std::string_view key, const char* at) __attribute__((always_inline)) {
          if (key[1] == '_' || key[1] == '\\') fields_.may_have_reserved_key_ = true;
          const Slot slot = slot_of(nodes_[0], key);
          return slot == 0 ? scanner_.value(at) : keep(slot, at);
        });
    return end == object_.end() && (scanner_.only_ascii() || utf8::is_valid(object_));
  }

  bool read_until_found() {
    std::size_t missing = nodes_[0].children.size();
    const char* const end = scanner_.object(
        object_.data(), [&](std::string_view key, const char* at) __attribute__((always_inline)) {
          const Slot slot = slot_of(nodes_[0], key);
          if (slot == 0) return scanner_.value(at);
          const char* const after = keep(slot, at);
          return after != nullptr && --missing == 0 ? nullptr : after;
        });
    return missing == 0 || end == object_.end();
  }

 private:
  // The slot that is still waiting for the member `key` of `node`, or 0.
  [[gnu::always_inline]] Slot slot_of(const Projection::Node& node, std::string_view key) const {
    if (scanner_.has_escape(key.data())) [[unlikely]] {
      return slot_of_escaped(node, key);
    }
    const std::string_view name{key.data() + 1, key.size() - 2};
    return (node.sieve & sieve_bit(key[1], name.size())) == 0 ? 0 : waiting_child(node, name);
  }

  [[gnu::noinline]] Slot slot_of_escaped(const Projection::Node& node, std::string_view key) const {
    thread_local Buffer scratch;
    return waiting_child(node, unquote(key, scratch));
  }

  Slot waiting_child(const Projection::Node& node, std::string_view name) const {
    for (const Slot child : node.children) {
      if (same_name(nodes_[child].name, name)) return fields_.values_[child].empty() ? child : 0;
    }
    return 0;
  }

  [[gnu::always_inline]] const char* keep(Slot slot, const char* at) {
    const char* const end =
        *at == '{' && !nodes_[slot].children.empty() ? nested(nodes_[slot], at) : scanner_.value(at);
    if (end != nullptr) fields_.values_[slot] = {at, end};
    return end;
  }

  const char* nested(const Projection::Node& node, const char* start) {
    return scanner_.inner(
        scanner_.object(start, [&](std::string_view key, const char* at) __attribute__((always_inline)) {
          const Slot slot = slot_of(node, key);
          return slot == 0 ? scanner_.value(at) : keep(slot, at);
        }));
  }

  Scanner scanner_;
  std::string_view object_;
  const Projection::Node* nodes_;
  Fields& fields_;
};

Slot Projection::add(const std::vector<std::string>& names, Presence presence) {
  Slot slot = 0;
  for (const std::string& name : names) {
    const std::vector<Slot>& children = nodes_[slot].children;
    const auto known = std::find_if(children.begin(), children.end(),
                                    [&](Slot child) { return nodes_[child].name == name; });
    if (known != children.end()) {
      slot = *known;
      continue;
    }
    const auto child = static_cast<Slot>(nodes_.size());
    nodes_[slot].children.push_back(child);
    nodes_[slot].sieve |= sieve_bit(name.empty() ? '"' : name.front(), name.size());
    nodes_.push_back({.name = name, .parent = slot});
    slot = child;
  }
  nodes_[slot].expected |= presence == Presence::kExpected;
  return slot;
}

void Projection::scan(std::string_view object, Fields& fields) const {
  if (nodes_.size() == 1) {
    fields.values_.assign(1, object);
    return;
  }
  object = trim(object);
  if (!Extraction::can_read(object) ||
      !Extraction{*this, object, fields, kDeepestAllowed}.read_until_found()) {
    throw RecordError{explain(object, kDeepestAllowed).message()};
  }
}

std::optional<SyntaxError> Projection::validate_and_scan(std::string_view object, Fields& fields,
                                                         std::size_t max_depth) const {
  const std::string_view trimmed = trim(object);
  if (Extraction::can_read(trimmed) && Extraction{*this, trimmed, fields, max_depth}.read_all()) {
    return std::nullopt;
  }
  return explain(object, max_depth);
}

}  // namespace ep::json

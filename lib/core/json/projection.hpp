// Finds all the properties that a tool reads in one pass over an event.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/instructions.hpp"
#include "core/base/state.hpp"
#include "core/json/usage.hpp"
#include "core/json/validate.hpp"

namespace ep::json {

// The index under which a scan stores one property.
using Slot = std::uint32_t;

class Shapes;

// What a scan found: views into the scanned text. Reuse it from event to event, because it also remembers
// their shapes, which makes later scans several times faster.
class Fields {
 public:
  Fields();
  Fields(Fields&&) noexcept;
  Fields& operator=(Fields&&) noexcept;
  ~Fields();

  // The raw value, or an empty view if the event lacks it. Of two members with one name, the last counts.
  std::string_view operator[](Slot slot) const { return values_[slot]; }

  // Whether they were found in these very bytes.
  bool is_of(std::string_view object) const {
    return !values_.empty() && values_[0].data() == object.data() && values_[0].size() == object.size();
  }

  // The raw values, by slot.
  std::span<const std::string_view> values() const { return values_; }

  // Takes slot i from values[slots[i]], where `slots` comes from Projection::include().
  void select_values(std::span<const std::string_view> values, std::span<const Slot> slots) {
    values_.resize(slots.size());
    for (std::size_t i = 0; i < slots.size(); ++i) values_[i] = values[slots[i]];
  }

  // For values that a scan has found elsewhere.
  std::span<std::string_view> values_to_set(std::size_t slots) {
    values_.resize(slots);
    return values_;
  }

  // The places of the values in their object, so that a copy of it needs no scan.
  void save(StateWriter& out, std::size_t slots) const;
  void restore(StateReader& in, std::string_view object, std::size_t slots);

  // After a validating scan: false means that no top-level key can be of the form `_+ep`.
  bool may_have_reserved_key() const { return may_have_reserved_key_; }

 private:
  friend class Projection;

  std::vector<std::string_view> values_;
  bool may_have_reserved_key_ = false;
  std::uint64_t revision_ = 0;  // The revision of the projection that last scanned.
  std::unique_ptr<Shapes> shapes_;
  std::size_t scans_without_shapes_ = 0;
};

// A set of wanted properties. Filled while a command is compiled, and from then on safe to share by threads.
class Projection {
 public:
  // One node of the tree of wanted names. Its index is its slot, and node 0 is the event itself.
  struct Node {
    std::string name;
    Slot parent = 0;
    std::vector<Slot> children;
    std::uint64_t initials = 0;  // The first bytes of the children's names: see initial_bit().
    bool is_read = false;        // It is more than a step on the way to its children.
    bool expected = false;       // The user is warned if no event has it.
    bool in_elements = false;    // It is sought in the elements of its parent, where a scan does not look.
  };

  enum class Presence { kExpected, kOptional };

  Projection() : Projection(simd::best_instructions()) {}
  explicit Projection(simd::Instructions instructions);

  // `names` leads through nested objects: {"customer", "id"}, or else to a dotted key such as "customer.id".
  // Asking twice gives the same slot.
  Slot add(const std::vector<std::string>& names, Presence presence = Presence::kExpected);

  // Adds everything that `other` wants. Returns this projection's slot for each slot of `other`.
  std::vector<Slot> include(const Projection& other);

  // For `items[].sku` or `items[1].sku`: the user is warned if no element of any event's array has that
  // member.
  void expect_in_elements(Slot array, const std::string& name);

  // Notes that more of `_ep` is read than the time and the stream.
  void add_envelope() { has_envelope_ = true; }
  bool has_envelope() const { return has_envelope_; }

  // For an object that was validated before. Memory-safe on any bytes: throws RecordError if what it reads is
  // malformed.
  void scan(std::string_view object, Fields& fields) const;

  // Validates all of `text` in the same pass. A value that is not an object is an error too.
  std::optional<SyntaxError> validate_and_scan(std::string_view text, Fields& fields,
                                               std::size_t max_depth = kDefaultMaxDepth) const;

  const std::vector<Node>& nodes() const { return nodes_; }
  Usage usage() const;

 private:
  // Where `target` is sought if nothing is nested there: at `rest`, inside the value of a dotted key.
  struct Fallback {
    Slot target;
    Slot dotted_key;
    std::vector<std::string> rest;

    bool operator==(const Fallback&) const = default;
  };

  void add_fallback(Fallback fallback);
  void apply_fallbacks(Fields& fields) const;
  Slot add_child(Slot parent, const std::string& name);
  void reset(Fields& fields, std::string_view object) const;
  void scan_any_shape(std::string_view object, Fields& fields) const;
  std::optional<SyntaxError> validate_any_shape(std::string_view text, Fields& fields,
                                                std::size_t max_depth) const;
  void learn_shape(Fields& fields, std::string_view object) const;

  simd::Instructions instructions_;
  std::uint64_t revision_;  // Projections with the same revision have the same nodes.
  std::vector<Node> nodes_{1};
  bool has_envelope_ = false;
  std::vector<Fallback> fallbacks_;  // For one target, in order of preference.
};

}  // namespace ep::json

// The compiled rules of a RuleSet, indexed by the types that they name.
//
// Rules that classify events alike form a *group*, which has one classifier. Saved data names a rule, a group
// or a type by a hash of its definition, which lets others come and go between runs.
#pragma once

#include <tsl/robin_map.h>

#include <bitset>
#include <deque>
#include <memory>
#include <vector>

#include "operators/detect/rules/rule_file.hpp"
#include "operators/detect/rules/screen.hpp"

namespace ep::detect {

using RuleIndex = std::uint32_t;
using TypeIndex = std::uint32_t;

// A set of types that may seem to hold more than were put in, since types share its bits.
class TypeFilter {
 public:
  void add(TypeIndex type) { bits_.set(type % bits_.size()); }
  bool may_include(const TypeFilter& other) const { return (other.bits_ & ~bits_).none(); }
  bool may_include_any(const TypeFilter& other) const { return (other.bits_ & bits_).any(); }

 private:
  std::bitset<128> bits_;
};

class Catalog {
 public:
  using Id = std::uint64_t;
  static void write_id(StateWriter& out, Id id);
  static Id read_id(StateReader& in);

  struct Group {
    Id id = 0;
    std::vector<TypeIndex> types;  // By types::TypeId.
    std::vector<RuleIndex> reading_every_event;
    bool minds_adjacency = false;
    TypeIndex any_event = 0;  // A type that all its events have, for the rules that wait and mind adjacency.
    std::optional<types::Classifier> classifier;
  };

  // A rule that names a type. It takes an event from the properties that are sent once for all rules.
  struct Listener {
    ConditionBits takes;             // An event that has none of these makes no difference to it.
    ConditionBits starts;            // One that has none of these does not if the rule has no state.
    TypeFilter required;             // It can wait until all of these have occurred.
    std::uint32_t least_events = 0;  // And until the key has kept so many.
    RuleIndex rule = 0;
  };

  // Every match has so many events of that type and with that condition.
  struct Requirement {
    TypeIndex type = 0;
    std::size_t bit = 0;
    std::size_t count = 0;
  };

  // How much of an event its listeners read.
  enum class Content { kNothing, kProperties, kWholeEvent };

  struct Type {
    Id id = 0;
    std::string name;
    Screen screen;
    std::vector<Listener> listeners;
    ConditionBits taken;  // By any listener.
    Content content = Content::kNothing;
    // The rules that must see the event as it arrives, because they use PREV or RAND, say.
    std::vector<RuleIndex> readers;
    // Where no rule is active, an event matters only if it meets one of `starts_alone`, or comes after one of
    // `predecessors`.
    ConditionBits starts_alone;
    TypeFilter predecessors;
    // Which events are kept for the rules that wait, and for how long.
    ConditionBits kept;
    Duration retention{};
    // The longest window of the rules that name it and mind which events stand between theirs.
    std::optional<Duration> adjacency_window;
  };

  struct Member {
    std::unique_ptr<Rule> rule;
    Id id = 0;
    Group* group = nullptr;
    std::vector<std::pair<TypeIndex, TermSet>> types;
    // Whether it can be left alone until a match is possible, and then catch up with the earlier events.
    bool can_wait = false;
    Duration within{};  // A copy, which spares a rule that waits from being touched.
    std::vector<Requirement> requirements;

    TermSet terms_of(TypeIndex type) const;
  };

  // `diagnosed` is the rule that --rule names. Throws UsageError.
  Catalog(const sql::Language& language, std::span<const RuleEntry> entries,
          std::optional<std::size_t> diagnosed);

  json::Projection projection;
  types::SharedExpressions expressions;
  std::deque<Group> groups;
  std::vector<Type> types;
  std::vector<Member> rules;
  tsl::robin_map<Id, TypeIndex> types_by_id;
  tsl::robin_map<Id, RuleIndex> rules_by_id;

 private:
  void add_rule(const RuleOptions& options, bool is_diagnosed);
  void add_listeners(RuleIndex index, bool is_diagnosed);
  TypeIndex add_type(Group& group, const std::string& name);
};

}  // namespace ep::detect

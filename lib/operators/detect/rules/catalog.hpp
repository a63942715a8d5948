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

namespace ep::detect {

using RuleIndex = std::uint32_t;
using TypeIndex = std::uint32_t;

// A set of types that may seem to hold more than were put in, since types share its bits.
class TypeFilter {
 public:
  void add(TypeIndex type) { bits_.set(type % bits_.size()); }
  bool may_include(const TypeFilter& other) const { return (other.bits_ & ~bits_).none(); }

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
    std::optional<types::Classifier> classifier;
  };

  // A rule that needs to know nothing of an event but its type.
  struct Listener {
    RuleIndex rule = 0;
    bool may_start = false;  // Whether such an event can give the rule something to remember.
    TypeFilter required;     // It can wait until all of these have occurred.
  };

  struct Type {
    Id id = 0;
    std::string name;
    std::vector<Listener> listeners;
    std::vector<RuleIndex> readers;  // The other rules that name it.
    // How long an event is kept for the rules that wait, if any do.
    std::optional<Duration> retention;
  };

  struct Member {
    std::unique_ptr<Rule> rule;
    Id id = 0;
    Group* group = nullptr;
    std::vector<std::pair<TypeIndex, TermSet>> types;
    // Whether it can be left alone until a match is possible, and then catch up from the types of earlier
    // events.
    bool can_wait = false;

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
  TypeIndex add_type(Group& group, const std::string& name);
};

}  // namespace ep::detect

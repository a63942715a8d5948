#include "operators/detect/rules/catalog.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/hash.hpp"
#include "operators/detect/pattern/analysis.hpp"
#include "operators/detect/pattern/explain.hpp"

namespace ep::detect {
namespace {

void describe(StateWriter& out, const std::vector<types::Named>& list) {
  out.number(list.size());
  for (const auto& [name, expression] : list) {
    out.text(name);
    out.text(expression);
  }
}

// With --key-for, the keys of an event depend on which types are wanted.
std::uint64_t identify_group(const Rule& rule) {
  const types::Options& options = rule.options().types;
  StateWriter out;
  out.text(options.type.value_or(""));
  describe(out, options.definitions);
  describe(out, options.keys_for);
  out.number(options.keys.size());
  for (const std::string& key : options.keys) out.text(key);
  if (!options.keys_for.empty()) {
    for (const std::string& type : rule.type_names()) out.text(type);
  }
  return hash_bytes(out.bytes());
}

std::uint64_t identify_rule(const Rule& rule) {
  const RuleOptions& options = rule.options();
  StateWriter out;
  out.text(options.name);
  out.text(pattern::grouped(rule.pattern()));
  out.integer(options.within->count());
  out.number(identify_group(rule));
  describe(out, options.select);
  out.flag(options.events);
  out.choice(rule.after_match());
  return hash_bytes(out.bytes());
}

// The terms whose event may be the one that completes all that must happen.
TermSet completing_terms(const pattern::Pattern& pattern) {
  TermSet terms = pattern.all_terms() & ~pattern.negated_terms();
  pattern::for_each_term(pattern::required_terms(pattern),
                         [&](pattern::TermId term) { terms &= ~pattern.terms[term].place.earlier; });
  return terms;
}

std::uint32_t least_events(const pattern::Pattern& pattern) {
  std::uint32_t events = 0;
  pattern::for_each_term(pattern::required_terms(pattern),
                         [&](pattern::TermId term) { events += pattern.terms[term].least; });
  return events;
}

// The terms that the earlier events of a match may stand for, if a later one stands for one of `terms`.
TermSet terms_before(const pattern::Pattern& pattern, TermSet terms) {
  const TermSet positive = pattern.all_terms() & ~pattern.negated_terms();
  const bool occurs_once = std::has_single_bit(terms) && pattern.terms[pattern::first_of(terms)].most == 1;
  return occurs_once ? positive & ~terms : positive;
}

}  // namespace

void Catalog::write_id(StateWriter& out, Id id) { out.text({reinterpret_cast<const char*>(&id), sizeof id}); }

Catalog::Id Catalog::read_id(StateReader& in) {
  const std::string_view bytes = in.text();
  Id id = 0;
  if (bytes.size() != sizeof id) StateReader::fail();
  std::memcpy(&id, bytes.data(), sizeof id);
  return id;
}

TermSet Catalog::Member::terms_of(TypeIndex type) const {
  const auto named = std::ranges::find(types, type, &std::pair<TypeIndex, TermSet>::first);
  return named == types.end() ? 0 : named->second;
}

Catalog::Catalog(const sql::Language& language, std::span<const RuleEntry> entries,
                 std::optional<std::size_t> diagnosed)
    : expressions(language, projection) {
  const auto for_each_entry = [&](auto work) {
    for (std::size_t index = 0; index < entries.size(); ++index) {
      try {
        work(index, entries[index].options);
      } catch (const UsageError& error) {
        entries[index].fail(error.what());
      }
    }
  };
  for_each_entry(
      [&](std::size_t index, const RuleOptions& options) { add_rule(options, index == diagnosed); });
  for_each_entry([&](std::size_t index, const RuleOptions& options) {
    Group& group = *rules[index].group;
    if (group.classifier) return;
    std::vector<std::string> wanted(group.types.size());
    std::ranges::transform(group.types, wanted.begin(), [&](TypeIndex type) { return types[type].name; });
    group.classifier.emplace(wanted, options.types, expressions);
  });
  for (Type& type : types) type.screen.finish();
}

void Catalog::add_rule(const RuleOptions& options, bool is_diagnosed) {
  const auto index = static_cast<RuleIndex>(rules.size());
  Member& member = rules.emplace_back(Member{std::make_unique<Rule>(options, index, expressions)});
  Rule& rule = *member.rule;
  if (!is_diagnosed) rule.stop_diagnosing();
  member.id = identify_rule(rule);
  rules_by_id.emplace(member.id, index);

  const Id group_id = identify_group(rule);
  const auto known = std::ranges::find(groups, group_id, &Group::id);
  const bool is_new = known == groups.end();
  Group& group = is_new ? groups.emplace_back(group_id) : *known;
  if (is_new) {
    group.any_event = static_cast<TypeIndex>(types.size());
    types.emplace_back(group_id);
    types_by_id.emplace(group_id, group.any_event);
  }
  member.group = &group;
  group.minds_adjacency = group.minds_adjacency || rule.minds_adjacency();
  if (rule.reads_every_event()) group.reading_every_event.push_back(index);

  for (std::size_t own = 0; own < rule.type_names().size(); ++own) {
    const TypeIndex type = add_type(group, rule.type_names()[own]);
    member.types.emplace_back(type, rule.terms_of(own));
    if (rule.minds_adjacency())
      types[type].adjacency_window = std::max(types[type].adjacency_window, options.within);
  }
  if (!rule.conditions().uses_previous() && rule.conditions().is_deterministic()) {
    return add_listeners(index, is_diagnosed);
  }
  for (const auto& [type, terms] : member.types) types[type].readers.push_back(index);
}

void Catalog::add_listeners(RuleIndex index, bool is_diagnosed) {
  Member& member = rules[index];
  const Rule& rule = *member.rule;
  const pattern::Pattern& pattern = rule.pattern();
  const TermSet required_terms = pattern::required_terms(pattern);
  member.can_wait = least_events(pattern) > 1;
  member.within = *rule.options().within;
  const TermSet starting_terms = member.can_wait ? completing_terms(pattern) : rule.matcher().openers();
  const auto keep = [&](Type& type, ConditionBits bits, TermSet after) {
    type.kept |= bits;
    type.retention = std::max(type.retention, member.within);
    for (const auto& [other, terms] : member.types) {
      if ((terms & after) != 0) type.predecessors.add(other);
    }
  };

  TypeFilter required;
  for (const auto& [type, terms] : member.types) {
    if (member.can_wait && !is_diagnosed && (terms & required_terms) != 0) required.add(type);
  }
  for (const std::pair<TypeIndex, TermSet>& named : member.types) {
    Type& type = types[named.first];
    Listener& listener = type.listeners.emplace_back(Listener{.required = required, .rule = index});
    pattern::for_each_term(named.second, [&](pattern::TermId term) {
      const std::size_t bit = type.screen.add(rule, term, expressions);
      listener.takes.set(bit);
      if (pattern::contains(starting_terms, term)) listener.starts.set(bit);
      if (member.can_wait && !is_diagnosed && pattern::contains(required_terms, term)) {
        member.requirements.push_back({named.first, bit, pattern.terms[term].least});
      }
    });
    if (rule.minds_adjacency()) listener.takes.set(kNoCondition);
    if (is_diagnosed) listener.starts = listener.takes;
    if (member.can_wait && !is_diagnosed) listener.least_events = least_events(pattern);
    type.taken |= listener.takes;
    if (!member.can_wait || is_diagnosed) type.starts_alone |= listener.starts;
    if ((named.second & rule.terms_with_content()) != 0) {
      type.content =
          std::max(type.content, rule.reads_whole_events() ? Content::kWholeEvent : Content::kProperties);
    }
    if (member.can_wait) keep(type, listener.takes, terms_before(pattern, named.second));
  }
  if (member.can_wait && rule.minds_adjacency())
    keep(types[member.group->any_event], ConditionBits{}.set(), pattern.all_terms());
}

TypeIndex Catalog::add_type(Group& group, const std::string& name) {
  const Id id = hash_bytes(std::to_string(group.id) + ' ' + name);
  const auto [entry, is_new] = types_by_id.emplace(id, static_cast<TypeIndex>(types.size()));
  if (is_new) {
    types.emplace_back(id, name);
    group.types.push_back(entry->second);
  }
  return entry->second;
}

}  // namespace ep::detect

#include "operators/detect/rules/catalog.hpp"

#include <algorithm>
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
  out.number(static_cast<std::uint64_t>(rule.after_match()));
  return hash_bytes(out.bytes());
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
  Group& group = known != groups.end() ? *known : groups.emplace_back(group_id);
  member.group = &group;
  group.minds_adjacency = group.minds_adjacency || rule.minds_adjacency();
  if (rule.reads_every_event()) group.reading_every_event.push_back(index);

  const TermSet required_terms = pattern::required_terms(rule.pattern());
  TypeFilter required;
  std::size_t required_types = 0;
  for (std::size_t own = 0; own < rule.type_names().size(); ++own) {
    member.types.emplace_back(add_type(group, rule.type_names()[own]), rule.terms_of(own));
    if ((rule.terms_of(own) & required_terms) == 0) continue;
    required.add(member.types.back().first);
    ++required_types;
  }
  member.can_wait = required_types > 1 && rule.terms_with_content() == 0 && !rule.minds_adjacency();

  for (const auto& [type_index, terms] : member.types) {
    Type& type = types[type_index];
    if ((terms & rule.terms_with_content()) != 0) {
      type.readers.push_back(index);
    } else if (member.can_wait) {
      type.listeners.push_back({index, true, is_diagnosed ? TypeFilter{} : required});
      type.retention = std::max(type.retention.value_or(Duration{}), *options.within);
    } else {
      type.listeners.push_back({index, (terms & rule.matcher().openers()) != 0});
    }
  }
}

TypeIndex Catalog::add_type(Group& group, const std::string& name) {
  const Id id = hash_bytes(std::to_string(group.id) + ' ' + name);
  const auto [entry, is_new] = types_by_id.emplace(id, static_cast<TypeIndex>(types.size()));
  if (is_new) {
    types.push_back({id, name});
    group.types.push_back(entry->second);
  }
  return entry->second;
}

}  // namespace ep::detect

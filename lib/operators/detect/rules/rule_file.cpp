#include "operators/detect/rules/rule_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>

#include "connect/io/file.hpp"
#include "core/base/text.hpp"
#include "host/cli/tool.hpp"
#include "operators/common/members.hpp"
#include "operators/types/names.hpp"

namespace ep::detect {
namespace {

using Member = std::pair<std::string, const toml::node*>;

// A table sorts its keys, but the order of --select matters.
std::vector<Member> members_of(const toml::table& table) {
  std::vector<Member> members;
  for (const auto& [key, value] : table) members.emplace_back(key.str(), &value);
  std::ranges::sort(members, {}, [](const Member& member) {
    return std::pair{member.second->source().begin.line, member.second->source().begin.column};
  });
  return members;
}

std::string text_of(const toml::node& value) {
  if (value.is_string()) return value.as_string()->get();
  throw UsageError{"needs text in quotes"};
}

std::vector<std::string> texts_of(const toml::node& value) {
  if (!value.is_array()) return {text_of(value)};
  std::vector<std::string> texts;
  for (const toml::node& element : *value.as_array()) texts.push_back(text_of(element));
  return texts;
}

// Reads `{ name = "EXPR" }`, or "NAME=EXPR" as on the command line. Either may have a list in place of a
// text.
template <typename Parse>
std::vector<types::Named> assignments_of(const toml::node& value, Parse parse) {
  std::vector<types::Named> named;
  if (!value.is_table()) {
    for (const std::string& text : texts_of(value)) named.push_back(parse(text));
    return named;
  }
  for (const auto& [name, expressions] : members_of(*value.as_table())) {
    if (expressions->is_table())
      throw UsageError{"a name with a dot needs quotes, and does not nest: " + excerpt(name)};
    if (expressions->is_number()) {
      named.push_back({name, expressions->is_integer()
                                 ? fmt::to_string(expressions->as_integer()->get())
                                 : fmt::to_string(expressions->as_floating_point()->get())});
    } else if (expressions->is_boolean()) {
      named.push_back({name, expressions->as_boolean()->get() ? "TRUE" : "FALSE"});
    } else {
      for (std::string& text : texts_of(*expressions)) named.push_back({name, std::move(text)});
    }
  }
  return named;
}

// Replaces only the inherited entries that have one of its names. Without the others, a type that a pattern
// negates might never occur. An empty list drops them all.
void override_by_name(std::vector<types::Named>& inherited, const std::vector<types::Named>& own) {
  std::erase_if(inherited, [&](const types::Named& entry) {
    return own.empty() || std::ranges::count(own, entry.name, &types::Named::name) > 0;
  });
  inherited.insert(inherited.end(), own.begin(), own.end());
}

bool is_first_choice(const toml::node& value, std::string_view first, std::string_view second) {
  const std::string word = text_of(value);
  if (word != first && word != second)
    throw UsageError{fmt::format("must be {} or {}: {}", first, second, excerpt(word))};
  return word == first;
}

using Setter = void (*)(RuleOptions&, const toml::node&);

const std::map<std::string, Setter>& setters() {
  using Node = const toml::node&;
  static const std::map<std::string, Setter> table{
      {"name", [](RuleOptions& rule, Node value) { rule.name = text_of(value); }},
      {"pattern", [](RuleOptions& rule, Node value) { rule.pattern = text_of(value); }},
      {"within", [](RuleOptions& rule, Node value) { rule.within = parse_duration(text_of(value)); }},
      {"type", [](RuleOptions& rule, Node value) { rule.types.type = text_of(value); }},
      {"key", [](RuleOptions& rule, Node value) { rule.types.keys = texts_of(value); }},
      {"define",
       [](RuleOptions& rule, Node value) {
         const auto parse = [](const auto& text) { return types::parse_named("--define", text); };
         override_by_name(rule.types.definitions, assignments_of(value, parse));
       }},
      {"key-for",
       [](RuleOptions& rule, Node value) {
         const auto parse = [](const auto& text) { return types::parse_named("--key-for", text); };
         override_by_name(rule.types.keys_for, assignments_of(value, parse));
       }},
      {"select", [](RuleOptions& rule,
                    Node value) { override_by_name(rule.select, assignments_of(value, parse_selected)); }},
      {"events",
       [](RuleOptions& rule, Node value) {
         if (!value.is_boolean()) throw UsageError{"must be true or false"};
         rule.events = value.as_boolean()->get();
       }},
      {"after-match",
       [](RuleOptions& rule, Node value) {
         rule.after_match = is_first_choice(value, "skip", "every") ? AfterMatch::kSkip : AfterMatch::kEvery;
       }},
      {"at-end",
       [](RuleOptions& rule, Node value) {
         rule.at_end = is_first_choice(value, "hold", "fire") ? AtEnd::kHold : AtEnd::kFire;
       }},
  };
  return table;
}

std::string describe_unknown(const std::string& name) {
  std::vector<std::string> known;
  for (const auto& [option, setter] : setters()) known.push_back(option);
  const std::string problem = "a rule has no option " + excerpt(name);
  if (name == "rules") return problem + "; begin each rule with [[rule]]";
  if (name == "zone" || name == "mode") return problem + "; give it on the command line, for all rules";
  if (const auto meant = nearest(name, known)) return problem + "; did you mean " + *meant + '?';
  return fmt::format("{}; it takes {}", problem, fmt::join(known, ", "));
}

void set_option(RuleEntry& rule, const Member& member) {
  std::string name = member.first;
  std::ranges::replace(name, '_', '-');
  const std::string label = name == "pattern" ? name : "--" + name;
  const auto setter = setters().find(name);
  rule.lines[label] = member.second->source().begin.line;
  try {
    if (setter != setters().end()) return setter->second(rule.options, *member.second);
  } catch (const UsageError& error) {
    const std::string_view problem = error.what();
    rule.fail(problem.starts_with(label) ? std::string{problem} : fmt::format("{}: {}", label, problem));
  }
  rule.lines = {{"", member.second->source().begin.line}};
  rule.fail(describe_unknown(name));
}

RuleEntry read_rule(const toml::node& node, RuleEntry rule) {
  rule.lines[""] = node.source().begin.line;
  if (!node.is_table()) rule.fail("begin each rule with [[rule]]");
  rule.options.name = (*node.as_table())["name"].value_or("");
  for (const Member& member : members_of(*node.as_table())) set_option(rule, member);
  if (trim(rule.options.name).empty()) rule.fail(R"(a rule needs a name, as in name = "password guessing")");
  if (rule.options.pattern.empty()) rule.fail("a rule needs a pattern");
  if (!rule.options.within) rule.fail(R"(a rule needs a window, as in within = "10m")");
  return rule;
}

void read_file(const std::string& path, const RuleOptions& command_line, std::vector<RuleEntry>& rules) {
  RuleEntry defaults{command_line, path};
  toml::table top;
  try {
    top = toml::parse(io::read_option_file("--rules", path));
  } catch (const toml::parse_error& error) {
    defaults.lines[""] = error.source().begin.line;
    defaults.fail("not valid TOML: " + printable(error.description()));
  }
  for (const Member& member : members_of(top)) {
    if (member.first != "rule") set_option(defaults, member);
  }
  const toml::node* const list = top.get("rule");
  if (list == nullptr) return;
  defaults.lines[""] = list->source().begin.line;
  if (!list->is_array()) defaults.fail("begin each rule with [[rule]], in double brackets");
  for (const toml::node& rule : *list->as_array()) rules.push_back(read_rule(rule, defaults));
}

}  // namespace

void RuleEntry::fail(std::string_view problem) const {
  auto line = lines.find(std::string{problem.substr(0, problem.find(':'))});
  if (line == lines.end()) line = lines.find("");
  throw UsageError{
      fmt::format("{}, line {}: {}", printable(file), line->second, in_rule(options.name, problem))};
}

std::vector<std::string> list_rule_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!std::filesystem::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    for (const auto& entry : std::filesystem::directory_iterator{path, error}) {
      const bool is_hidden = entry.path().filename().string().starts_with('.');
      if (equals_ignoring_case(entry.path().extension().string(), ".toml") && !is_hidden)
        files.push_back(entry.path());
    }
    if (error) throw UsageError{fmt::format("--rules: cannot read {}: {}", printable(path), error.message())};
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

std::vector<RuleEntry> read_rules(const std::vector<std::string>& files, const RuleOptions& defaults) {
  std::vector<RuleEntry> rules;
  for (const std::string& file : files) read_file(file, defaults, rules);
  if (rules.empty())
    throw UsageError{"--rules: there is no rule; each begins with [[rule]], in a .toml file"};
  std::map<std::string_view, const RuleEntry*> by_name;
  for (const RuleEntry& rule : rules) {
    const RuleEntry* const first = by_name.emplace(rule.options.name, &rule).first->second;
    if (first == &rule) continue;
    rule.fail(fmt::format("the rule at {}, line {} has the same name", printable(first->file),
                          first->lines.at("")));
  }
  return rules;
}

types::Named parse_selected(std::string_view text) {
  types::Named selected = types::parse_named("--select", text);
  if (selected.name == cli::split_assignment(text).name)
    operators::refuse_nested_name("--select", selected.name);
  return selected;
}

}  // namespace ep::detect

// The options of ep-detect.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "connect/io/file.hpp"
#include "core/base/text.hpp"
#include "core/engine/keyed_runner.hpp"
#include "operators/common/mode_option.hpp"
#include "operators/common/tools.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "operators/detect/pattern/parser.hpp"
#include "operators/detect/rules/rule_set.hpp"
#include "operators/types/names.hpp"

namespace ep::detect {
namespace {

// Whether an argument is a pattern of several words, and no file.
bool is_pattern(const std::string& argument) {
  if (io::exists(argument) || argument.find_first_of(" [>") == std::string::npos) return false;
  try {
    pattern::parse(argument);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

// The words of a pattern without quotes would be taken for inputs.
void refuse_unquoted(const std::string& pattern, const std::vector<std::string>& inputs) {
  if (inputs.empty() || io::exists(inputs.front())) return;
  const std::string word = to_lower(inputs.front());
  if (!std::ranges::all_of(pattern, is_digit) && !pattern::is_reserved(word) && word != "then" &&
      word != "with")
    return;
  throw UsageError{fmt::format("there is no input '{0}'; put the whole pattern in quotes: '{1} {0} ...'",
                               excerpt(inputs.front()), excerpt(pattern))};
}

class DetectTool final : public cli::Tool {
 public:
  DetectTool()
      : Tool({.name = "ep-detect",
              .summary = "report where a pattern of events occurs",
              .usage = "{PATTERN --within DUR | --rules FILE...} [[NAME=]INPUT]...",
              .example = "ep-source shop.jsonl --time ts |\n"
                         "    ep-detect 'order not followed by shipment' --type type --key id --within 2h"}) {
    add({"--within", "DUR", "the longest time from the first event of a match to its end (required)"},
        options_.within);
    types::add_options(*this, options_.types);
    add_callback({"--select", "NAME=EXPR", "add a property to each match, from x.prop and aggregates"},
                 Uses::kMany,
                 [this](const auto& values) { options_.select.push_back(parse_selected(values[0])); });
    add({"--events", "", "add the matched events to each match"}, options_.events);
    add_choice({"--after-match", "HOW", "skip all that overlaps a match, or report every start"},
               options_.after_match, {{"skip", AfterMatch::kSkip}, {"every", AfterMatch::kEvery}});
    add_mode_option(*this, mode_);
    add_choice({"--at-end", "HOW", "hold (default) or fire the absences that the input leaves undecided"},
               options_.at_end, {{"hold", AtEnd::kHold}, {"fire", AtEnd::kFire}});
    add(cli::ignored_by_checkpoints(
            {"--rules", "FILE", "run the rules in this TOML file or directory, instead of PATTERN"}),
        rule_paths_);
    add(cli::ignored_by_checkpoints({"--rule", "NAME", "the rule that --explain and --trace are about"}),
        rule_name_);
    add({"--explain", "", "print the pattern as it is grouped, in words, and exit"}, explain_);
    add(cli::ignored_by_checkpoints({"--trace", "KEY", "tell on stderr what happens in one context"}),
        trace_);
    add_number(
        cli::ignored_by_checkpoints({"--max-tests", "N", "fail if the average event needs more tests"}),
        options_.max_tests, 1);
    add_late_output();
    add_max_state(max_state_);
    add_expression_options();
  }

 private:
  run::Job build() override {
    options_.keeps_rejected = settings().errors_path.has_value();
    return rule_paths_.empty() ? build_pattern() : build_rules();
  }

  run::Job build_pattern() {
    if (rule_name_) throw UsageError{"--rule picks one of the rules of --rules FILE, which is missing"};
    options_.pattern = take_argument("PATTERN");
    if (options_.pattern.ends_with(".toml"))
      throw UsageError{"a rule file needs --rules: --rules " + excerpt(options_.pattern)};
    refuse_unquoted(options_.pattern, arguments());
    if (const auto second = std::ranges::find_if(arguments(), is_pattern); second != arguments().end()) {
      throw UsageError{
          fmt::format("'{}' is a second pattern; to run several in one pass, put them in a file for --rules",
                      excerpt(*second))};
    }
    types::take_inputs(*this, options_.types);
    options_.trace = trace_;
    auto runner = make_keyed<Detect>(max_state_, language(), options_, mode_);
    const Rule& rule = dynamic_cast<Detect&>(runner->logic()).rule();
    if (explain_) return {.report = [text = rule.explain()] { return text; }};
    if (!options_.within) throw UsageError{"--within DUR is required: how long may a match take?"};
    return {.op = std::move(runner),
            .drops_envelopes = true,
            .finishes_with_input = options_.at_end == AtEnd::kFire,
            .migrate = migration_for(rule)};
  }

  run::Job build_rules() {
    if (const auto pattern = std::ranges::find_if(arguments(), is_pattern); pattern != arguments().end()) {
      throw UsageError{
          fmt::format("with --rules, the pattern '{}' belongs in a rule file too", excerpt(*pattern))};
    }
    take_inputs_and_rule_files();
    const std::vector<std::string> files = list_rule_files(rule_paths_);
    settings().option_files.insert(settings().option_files.end(), files.begin(), files.end());
    auto plan = std::make_shared<RuleSet::Plan>(read_rules(files, options_));
    plan->diagnosed = find_named_rule(plan->rules);
    if (plan->diagnosed) plan->rules[*plan->diagnosed].options.trace = trace_;
    auto runner = make_keyed<RuleSet>(max_state_, language(), plan, mode_);
    if (!explain_)
      return {.op = std::move(runner),
              .drops_envelopes = true,
              .finishes_with_input = options_.at_end == AtEnd::kFire};

    std::string text;
    for (std::size_t index = 0; index < plan->rules.size(); ++index) {
      if (plan->diagnosed.value_or(index) != index) continue;
      const Rule& rule = dynamic_cast<RuleSet&>(runner->logic()).rule(index);
      text += (text.empty() ? "" : "\n") + in_rule(rule.options().name, rule.explain());
    }
    return {.report = [text] { return text; }};
  }

  // A glob after --rules leaves all but its first file among the arguments. They are first taken for inputs,
  // whose paths are no part of the identity of a checkpoint.
  void take_inputs_and_rule_files() {
    take_named_inputs();
    std::vector<run::InputSpec>& inputs = settings().inputs;
    std::erase_if(inputs, [&](const run::InputSpec& input) {
      std::error_code ignored;
      const bool has_rules =
          input.path.ends_with(".toml") || std::filesystem::is_directory(input.path, ignored);
      if (!has_rules || !input.name.empty()) return false;
      rule_paths_.push_back(input.path);
      return true;
    });
    if (inputs.empty()) inputs.push_back({.path = "-"});
    for (const run::InputSpec& input : inputs) options_.types.input_types.push_back(input.name);
  }

  std::optional<std::size_t> find_named_rule(const std::vector<RuleEntry>& rules) const {
    if (!rule_name_) {
      if (rules.size() == 1) return 0;
      if (trace_) throw UsageError{"--trace follows one rule: name it with --rule NAME"};
      return std::nullopt;
    }
    std::vector<std::string> names;
    for (const RuleEntry& rule : rules) {
      if (rule.options.name == *rule_name_) return names.size();
      names.push_back(rule.options.name);
    }
    const std::optional<std::string> meant = nearest(*rule_name_, names);
    throw UsageError{fmt::format("--rule: there is no rule {}{}", types::spell_name(*rule_name_),
                                 meant ? "; did you mean " + types::spell_name(*meant) + '?' : "")};
  }

  RuleOptions options_;
  Needs::Idle mode_ = Needs::Idle::kAsWatermark;
  std::vector<std::string> rule_paths_;
  std::optional<std::string> rule_name_;
  std::optional<std::string> trace_;
  std::uint64_t max_state_ = 0;
  bool explain_ = false;
};

}  // namespace

}  // namespace ep::detect

std::unique_ptr<ep::cli::Tool> ep::operators::detect_tool() { return std::make_unique<detect::DetectTool>(); }

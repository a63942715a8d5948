// The options of ep-detect.
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>

#include "core/base/text.hpp"
#include "operators/common/members.hpp"
#include "operators/common/mode_option.hpp"
#include "operators/common/tools.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::operators {
namespace {

using cli::Option;
using cli::Tool;
using pattern::AfterMatch;

void add_named(Tool& tool, const Option& option, std::vector<pattern::Named>& list) {
  tool.add_callback(option, Tool::Uses::kMany, [&list, flag = option.name](const auto& values) {
    auto [name, expression] = cli::split_assignment(values[0]);
    const std::string bare = pattern::unquoted_name(name);
    if (flag == "--select" && bare == name) refuse_nested_name(flag, name);
    sql::refuse_list(flag, expression);
    list.push_back({bare, std::move(expression)});
  });
}

void add_options(Tool& tool, Detect::Options& options) {
  tool.add({"--type", "EXPR", "the type of an event"}, options.types.type);
  add_named(tool, {"--define", "NAME=CONDITION", "give the type NAME to the events for which this holds"},
            options.types.definitions);
  tool.add({"--key", "EXPR", "match each key on its own; repeat it for a composite key"}, options.types.keys);
  add_named(tool, {"--key-for", "NAME=EXPR", "the key of the type NAME, instead of --key"},
            options.types.keys_for);
  add_named(tool, {"--select", "NAME=EXPR", "add a property to each match, from x.prop and aggregates"},
            options.select);
  tool.add({"--events", "", "add the matched events to each match"}, options.events);
  tool.add_choice({"--after-match", "HOW", "skip (default) the events of a match, or report every start"},
                  options.after_match, {{"skip", AfterMatch::kSkip}, {"every", AfterMatch::kEvery}});
  add_mode_option(tool, options.mode);
  tool.add_choice({"--at-end", "HOW", "hold (default) or fire the absences that the input leaves undecided"},
                  options.at_end, {{"hold", Detect::AtEnd::kHold}, {"fire", Detect::AtEnd::kFire}});
  tool.add(cli::not_shaping({"--trace", "KEY", "tell on stderr what happens in one context"}), options.trace);
  tool.add_late_output();
  tool.add_max_state(options.max_state);
  tool.add_expression_options();
}

// The words of a pattern without quotes would be taken for inputs.
void refuse_unquoted(const std::string& pattern, const std::vector<std::string>& inputs) {
  if (inputs.empty() || access(inputs.front().c_str(), F_OK) == 0) return;
  const bool is_count = std::ranges::all_of(pattern, is_digit);
  if (!is_count && !pattern::is_reserved(inputs.front())) return;
  throw UsageError{fmt::format("there is no input '{0}'; put the whole pattern in quotes: '{1} {0} ...'",
                               excerpt(inputs.front()), excerpt(pattern))};
}

class DetectTool final : public cli::Tool {
 public:
  DetectTool()
      : Tool({.name = "ep-detect",
              .summary = "report where a pattern of events occurs",
              .usage = "PATTERN [[NAME=]INPUT]... --within DUR",
              .example = "ep-source shop.jsonl --time ts |\n"
                         "    ep-detect 'order not followed by shipment' --type type --key id --within 2h"}) {
    add({"--within", "DUR", "the longest time from the first event of a match to its end (required)"},
        within_);
    add_options(*this, options_);
    add({"--explain", "", "print the pattern as it is grouped, in words, and exit"}, explain_);
  }

 private:
  run::Job build() override {
    options_.pattern = take_argument("PATTERN");
    refuse_unquoted(options_.pattern, arguments());
    for (const std::string& key : options_.types.keys) sql::refuse_list("--key", key);
    for (const run::InputSpec& input : take_named_inputs()) {
      options_.types.input_types.push_back(input.name);
    }
    options_.within = within_.value_or(Duration{});
    options_.keeps_rejected = settings().errors_path.has_value();
    auto detect = std::make_unique<Detect>(language(), options_);
    if (explain_) return {.report = [text = pattern::explain(detect->pattern(), within_)] { return text; }};
    if (!within_) throw UsageError{"--within DUR is required: how long may a match take?"};
    return {.op = std::move(detect)};
  }

  Detect::Options options_;
  std::optional<Duration> within_;
  bool explain_ = false;
};

}  // namespace

std::unique_ptr<cli::Tool> detect_tool() { return std::make_unique<DetectTool>(); }

}  // namespace ep::operators

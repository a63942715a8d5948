#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "host/cli/tool.hpp"
#include "host/run/loop.hpp"
#include "mode_option.hpp"
#include "operators/common/members.hpp"
#include "operators/detect/detect.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/lexer.hpp"
#include "sql/compiler/parser.hpp"

namespace {

using ep::cli::Option;
using ep::cli::Tool;
using ep::operators::Detect;
using ep::pattern::AfterMatch;

void add_named(Tool& tool, const Option& option, std::vector<ep::pattern::Named>& list) {
  tool.add_callback(option, Tool::Uses::kMany, [&list, flag = option.name](const auto& values) {
    auto [name, expression] = ep::cli::split_assignment(values[0]);
    const std::string bare = ep::pattern::unquoted_name(name);
    if (flag == "--select" && bare == name) ep::operators::refuse_nested_name(flag, name);
    ep::sql::refuse_list(flag, expression);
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
  ep::add_mode_option(tool, options.mode);
  tool.add_choice({"--at-end", "HOW", "hold (default) or fire the absences that the input leaves undecided"},
                  options.at_end, {{"hold", Detect::AtEnd::kHold}, {"fire", Detect::AtEnd::kFire}});
  tool.add(ep::cli::not_shaping({"--trace", "KEY", "tell on stderr what happens in one context"}),
           options.trace);
  tool.add_late_output();
  tool.add_max_state(options.max_state);
  tool.add_expression_options();
}

// The words of a pattern without quotes would be taken for inputs.
void refuse_unquoted(const std::string& pattern, const std::vector<std::string>& inputs) {
  if (inputs.empty() || access(inputs.front().c_str(), F_OK) == 0) return;
  const bool is_count = std::ranges::all_of(pattern, ep::is_digit);
  if (!is_count && !ep::pattern::is_reserved(inputs.front())) return;
  throw ep::UsageError{fmt::format("there is no input '{0}'; put the whole pattern in quotes: '{1} {0} ...'",
                                   ep::excerpt(inputs.front()), ep::excerpt(pattern))};
}

}  // namespace

int main(int argc, char** argv) {
  Tool tool{{.name = "ep-detect",
             .summary = "report where a pattern of events occurs",
             .usage = "PATTERN [[NAME=]INPUT]... --within DUR",
             .example = "ep-source shop.jsonl --time ts |\n"
                        "    ep-detect 'order not followed by shipment' --type type --key id --within 2h"}};
  Detect::Options options;
  std::optional<ep::Duration> within;
  bool explain = false;
  tool.add({"--within", "DUR", "the longest time from the first event of a match to its end (required)"},
           within);
  add_options(tool, options);
  tool.add({"--explain", "", "print the pattern as it is grouped, in words, and exit"}, explain);

  return tool.main(argc, argv, [&] {
    options.pattern = tool.take_argument("PATTERN");
    refuse_unquoted(options.pattern, tool.arguments());
    for (const std::string& key : options.types.keys) ep::sql::refuse_list("--key", key);
    for (const ep::run::InputSpec& input : tool.take_named_inputs()) {
      options.types.input_types.push_back(input.name);
    }
    options.within = within.value_or(ep::Duration{});
    options.keeps_rejected = tool.settings().errors_path.has_value();
    Detect detect{tool.language(), options};
    if (explain) {
      tool.print_report(ep::pattern::explain(detect.pattern(), within));
      return 0;
    }
    if (!within) throw ep::UsageError{"--within DUR is required: how long may a match take?"};
    return ep::run::run_operator(tool.settings(), detect, nullptr);
  });
}

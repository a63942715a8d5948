#include "operators/types/options.hpp"

#include <algorithm>

#include "host/cli/tool.hpp"
#include "operators/types/names.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::types {
namespace {

void add_named(cli::Tool& tool, const cli::Option& option, std::vector<Named>& list) {
  tool.add_callback(option, cli::Tool::Uses::kMany, [&list, flag = option.name](const auto& values) {
    list.push_back(parse_named(flag, values[0]));
  });
}

}  // namespace

void add_options(cli::Tool& tool, Options& options) {
  tool.add({"--type", "EXPR", "the type of an event"}, options.type);
  add_named(tool, {"--define", "NAME=CONDITION", "give the type NAME to the events for which this holds"},
            options.definitions);
  tool.add({"--key", "EXPR", "match each key on its own; repeat it for a composite key"}, options.keys);
  add_named(tool, {"--key-for", "NAME=EXPR", "the key of the type NAME, instead of --key"}, options.keys_for);
}

void take_inputs(cli::Tool& tool, Options& options) {
  for (const run::InputSpec& input : tool.take_named_inputs()) options.input_types.push_back(input.name);
}

std::size_t count_key_parts(const Options& options, std::string_view type) {
  const auto own = static_cast<std::size_t>(std::ranges::count(options.keys_for, type, &Named::name));
  return own > 0 ? own : options.keys.size();
}

Named parse_named(std::string_view flag, std::string_view text) {
  auto [name, expression] = cli::split_assignment(text);
  sql::refuse_list(flag, expression);
  return {unquoted_name(name), std::move(expression)};
}

}  // namespace ep::types

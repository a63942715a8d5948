// The options of ep-aggregate.
#include <fmt/format.h>

#include "connect/io/file.hpp"
#include "core/engine/keyed_runner.hpp"
#include "operators/aggregate/rolling.hpp"
#include "operators/aggregate/windowed.hpp"
#include "operators/common/mode_option.hpp"
#include "operators/common/tools.hpp"
#include "sql/compiler/lexer.hpp"

namespace ep::operators {
namespace {

using Values = std::vector<std::string>;

// The last argument may be an INPUT, even one such as logs/day=1/part.jsonl.
bool names_input(const std::string& argument) {
  const std::size_t mark = argument.find_first_of("=/`(");
  return mark == std::string::npos || argument[mark] == '/' ||
         (argument[mark] == '(' && io::exists(argument));
}

std::string advice_on_unnamed(const std::string& argument) {
  if (io::exists(argument)) return "if this is the input, put NAME=EXPR before it, such as 'n=COUNT(*)'";
  if (argument.find('(') == std::string::npos) {
    return fmt::format("to group by it, write --key {}; otherwise write NAME=EXPR", excerpt(argument));
  }
  const std::size_t alias = to_lower(argument).rfind(" as ");
  if (alias == std::string::npos || argument.find(')', alias) != std::string::npos) return "write NAME=EXPR";
  return fmt::format("write {}={}", excerpt(argument.substr(alias + 4)), excerpt(argument.substr(0, alias)));
}

cli::Assignment read_assignment(const std::string& argument) {
  const std::size_t mark = argument.find_first_of("=`(");
  if (mark != std::string::npos && argument[mark] != '(') return cli::split_assignment(argument);
  const Diagnostic unnamed{
      {0, argument.size()}, "this needs a name for the results", advice_on_unnamed(argument)};
  throw UsageError{render(unnamed, "assignment", argument)};
}

// NAME=EXPR or EXPR. Only a lone name before a single "=" is a NAME, so `a >= 1` and `f(a = 1)` are
// expressions.
cli::Assignment read_key(const std::string& text) {
  const bool has_name = diagnosing("--key", text, [&] {
    const sql::Tokens tokens{text, 0};
    return tokens.current().is_name() && tokens.next().is("=");
  });
  return has_name ? cli::split_assignment(text) : cli::Assignment{.value = text};
}

class AggregateTool final : public cli::Tool {
 public:
  AggregateTool()
      : Tool({.name = "ep-aggregate",
              .summary = "count, add up and measure events by window and key",
              .usage = "[WINDOW] [--key [NAME=]EXPR]... NAME=EXPR... [INPUT]",
              .example = "ep-source sales.jsonl --time at | ep-aggregate --tumble 1h --key product "
                         "'units=SUM(quantity)' | ep-sink"}),
        windows_(*this) {
    add_callback({"--rolling", "DUR", "write every event, with aggregates over this long up to it"},
                 Uses::kOnce, [this](const Values& values) {
                   windows_.choose("--rolling");
                   frame_ = {.range = parse_duration(values[0])};
                 });
    add_callback({"--rolling-rows", "N", "write every event, with aggregates over the last N, or all"},
                 Uses::kOnce, [this](const Values& values) { take_rows(values[0]); });
    add({"--key", "[NAME=]EXPR", "aggregate apart for each value of this"}, keys_);
    add_mode_option(*this, idle_);
    add_late_output();
    add_max_state(max_state_);
    add_expression_options();
  }

 private:
  void take_rows(const std::string& text) {
    windows_.choose("--rolling-rows");
    frame_.emplace();
    if (text == "all") return;
    const std::int64_t rows = parse_integer(text).value_or(0);
    if (rows < 1)
      throw UsageError{fmt::format("not all, or a whole number of at least 1: '{}'", excerpt(text))};
    frame_->rows = rows;
  }

  run::Job build() override {
    aggregate::Query query{.language = language(), .keeps_rejected = settings().errors_path.has_value()};
    for (const std::string& key : keys_) query.keys.push_back(read_key(key));
    do {
      query.assignments.push_back(read_assignment(take_argument("NAME=EXPR, such as 'n=COUNT(*)'")));
    } while (arguments().size() > 1 || (arguments().size() == 1 && !names_input(arguments().front())));
    const window::Windowing windowing = windows_.build(language().zone);
    if (frame_) return {.op = make_keyed<aggregate::RollingAggregate>(max_state_, query, *frame_, idle_)};
    return {.op = make_keyed<aggregate::WindowedAggregate>(max_state_, query, windowing, idle_),
            .drops_envelopes = true,
            .finishes_with_input = windowing.kind == window::Windowing::Kind::kWholeInput};
  }

  window::WindowOptions windows_;
  std::optional<aggregate::Frame> frame_;
  std::vector<std::string> keys_;
  Needs::Idle idle_ = Needs::Idle::kAsWatermark;
  std::uint64_t max_state_ = 0;
};

}  // namespace

std::unique_ptr<cli::Tool> aggregate_tool() { return std::make_unique<AggregateTool>(); }

}  // namespace ep::operators

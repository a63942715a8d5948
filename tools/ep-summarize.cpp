#include "clock_option.hpp"
#include "host/cli/tool.hpp"
#include "operators/summarize/summarize.hpp"
#include "sql/compiler/parser.hpp"

int main(int argc, char** argv) {
  using ep::operators::Summarize;
  using Kind = ep::operators::Update::Kind;

  ep::cli::Tool tool{
      {.name = "ep-summarize",
       .summary = "keep a running summary of the events that share a key",
       .usage = "--key EXPR --complete-when CONDITION [INPUT]",
       .example =
           "ep-summarize --key id --latest state=status --complete-when 'status = \"done\"' < orders.jsonl"}};
  Summarize::Options options;
  const auto add_update = [&](const ep::cli::Option& option, Kind kind) {
    tool.add_callback(option, ep::cli::Tool::Uses::kMany,
                      [&options, kind, flag = option.name](const auto& values) {
                        if (kind == Kind::kMerge) {
                          options.updates.push_back({kind, "", values[0]});
                        } else {
                          const auto [name, text] = ep::cli::split_assignment(values[0]);
                          ep::sql::refuse_list(flag, text);
                          options.updates.push_back({kind, name, text});
                        }
                      });
  };
  tool.add(
      {.name = "--key", .value = "EXPR", .help = "what the events of one summary share", .required = true},
      options.key);
  tool.add({.name = "--complete-when",
            .value = "CONDITION",
            .help = "when a summary is complete; it reads the event and _summary",
            .required = true},
           options.complete_when);
  add_update({"--set", "NAME=EXPR", "assign a member at every event"}, Kind::kSet);
  add_update({"--latest", "NAME=EXPR", "keep the value from the event with the newest time"}, Kind::kLatest);
  add_update({"--merge", "PATH", "merge this object; for each member, the newer event wins"}, Kind::kMerge);
  tool.add({"--delay", "DUR", "keep a complete summary open this long for stragglers (default: 0)"},
           options.delay);
  tool.add({"--expire", "DUR", "close a summary that has had no event for this long"}, options.expire);
  tool.add_choice({"--emit", "WHEN", "write a summary after every event (the default), or when it closes"},
                  options.emit, {{"every", Summarize::Emit::kEvery}, {"final", Summarize::Emit::kFinal}});
  ep::add_clock_option(tool, options.clock);
  tool.add_max_state(options.max_state);
  tool.add_expression_options();
  return tool.run(argc, argv, [&] { return std::make_unique<Summarize>(options, tool.language()); });
}

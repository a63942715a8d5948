// The options of ep-summarize.
#include "core/engine/keyed_runner.hpp"
#include "host/migration/operators.hpp"
#include "operators/common/clock_option.hpp"
#include "operators/common/tools.hpp"
#include "operators/summarize/summarize.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::operators {
namespace {

class SummarizeTool final : public cli::Tool {
 public:
  SummarizeTool()
      : Tool({.name = "ep-summarize",
              .summary = "keep a running summary of the events that share a key",
              .usage = "--key EXPR --complete-when CONDITION [INPUT]",
              .example = "ep-summarize --key id --latest state=status --complete-when 'status = \"done\"' < "
                         "orders.jsonl"}) {
    using Kind = Update::Kind;

    const auto add_update = [this](const cli::Option& option, Kind kind) {
      add_callback(option, Uses::kMany, [this, kind, flag = option.name](const auto& values) {
        if (kind == Kind::kMerge) {
          options_.updates.push_back({kind, "", values[0]});
        } else {
          const auto [name, text] = cli::split_assignment(values[0]);
          sql::refuse_list(flag, text);
          options_.updates.push_back({kind, name, text});
        }
      });
    };
    add({.name = "--key", .value = "EXPR", .help = "what the events of one summary share", .required = true},
        options_.key);
    add({.name = "--complete-when",
         .value = "CONDITION",
         .help = "when a summary is complete; it reads the event and _summary",
         .required = true},
        options_.complete_when);
    add_update({"--set", "NAME=EXPR", "assign a member at every event"}, Kind::kSet);
    add_update({"--latest", "NAME=EXPR", "keep the value from the event with the newest time"},
               Kind::kLatest);
    add_update({"--merge", "PATH", "merge this object; for each member, the newer event wins"}, Kind::kMerge);
    add({"--delay", "DUR", "keep a complete summary open this long for stragglers (default: 0)"},
        options_.delay);
    add({"--expire", "DUR", "close a summary that has had no event for this long"}, options_.expire);
    add_choice({"--emit", "WHEN", "write a summary after every event (the default), or when it closes"},
               options_.emit, {{"every", Summarize::Emit::kEvery}, {"final", Summarize::Emit::kFinal}});
    add_clock_option(*this, options_.clock);
    add_max_state(max_state_);
    add_expression_options();
  }

 private:
  run::Job build() override {
    auto op = make_keyed<Summarize>(max_state_, options_, language());
    const Summary& blank = static_cast<Summarize&>(op->logic()).blank();
    return {.op = std::move(op),
            .migrate = migration::summarize(blank.values.size(), blank.merged.size(), options_.expire)};
  }

  Summarize::Options options_;
  std::uint64_t max_state_ = 0;
};

}  // namespace

std::unique_ptr<cli::Tool> summarize_tool() { return std::make_unique<SummarizeTool>(); }

}  // namespace ep::operators

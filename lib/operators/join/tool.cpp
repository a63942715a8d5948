// The options of ep-join.
#include "core/engine/keyed_runner.hpp"
#include "operators/common/mode_option.hpp"
#include "operators/common/tools.hpp"
#include "operators/join/join.hpp"
#include "operators/types/names.hpp"

namespace ep::operators {
namespace {

class JoinTool final : public cli::Tool {
 public:
  JoinTool()
      : Tool({.name = "ep-join",
              .summary = "pair the events of two types that share a key and lie close in time",
              .usage = "LEFT RIGHT --key EXPR RANGE [[NAME=]INPUT]...",
              .example =
                  "ep-source shop.jsonl | ep-join order cancel --type type --key id --after 30m | ep-sink"}) {
    types::add_options(*this, options_.types);
    add({"--before", "DUR", "pair with right events up to this long before the left one"}, options_.before);
    add({"--after", "DUR", "pair with right events up to this long after the left one"}, options_.after);
    add({"--within", "DUR", "both --before and --after"}, within_);
    add_callback({"--tumble", "DUR", "pair with right events in the same window of this length"}, Uses::kOnce,
                 [this](const std::vector<std::string>& values) {
                   options_.tumble = window::parse_length(values[0]);
                 });
    add({"--offset", "DUR", "shift the windows by this much"}, offset_);
    add({"--latest", "", "pair with the newest right event at or before the left one"}, options_.latest);
    add({"--deleted", "CONDITION", "with --latest: a right event for which this holds removes its key"},
        options_.deleted);
    add({"--where", "CONDITION", "what else a pair must meet, over LEFT.x and RIGHT.x"}, options_.where);
    using enum join::Kind;
    add_choice(
        {"--kind", "KIND", "inner (default), left, right, full, or anti for only the unmatched left events"},
        options_.kind,
        {{"inner", kInner}, {"left", kLeft}, {"right", kRight}, {"full", kFull}, {"anti", kAnti}});
    add_mode_option(*this, options_.idle);
    add_late_output();
    add_max_state(max_state_);
    add_expression_options();
  }

 private:
  run::Job build() override {
    options_.names = {types::unquoted_name(take_argument("LEFT")),
                      types::unquoted_name(take_argument("RIGHT"))};
    types::take_inputs(*this, options_.types);
    if (options_.names[join::kLeft] == options_.names[join::kRight]) {
      throw UsageError{
          "LEFT and RIGHT need different names; to join events with their own kind, give them two types with "
          "--define 'first=CONDITION' --define 'second=CONDITION'"};
    }
    if (options_.types.keys.empty() && options_.types.keys_for.empty()) {
      throw UsageError{"missing --key EXPR: what the two events of a pair have in common"};
    }
    settle_range();
    return {.op = make_keyed<join::Join>(max_state_, options_, language()), .drops_envelopes = true};
  }

  void settle_range() {
    const bool is_interval = options_.after || (options_.before && !options_.latest);
    if (is_interval + within_.has_value() + options_.tumble.has_value() + options_.latest != 1) {
      throw UsageError{
          "give one range: --before DUR and/or --after DUR, --within DUR, --tumble DUR, or --latest "
          "[--before DUR]"};
    }
    if (options_.deleted && !options_.latest) throw UsageError{"--deleted is for --latest"};
    if (offset_ && !options_.tumble) throw UsageError{"--offset is for --tumble"};
    if (within_) options_.before = options_.after = within_;
    options_.offset = offset_.value_or(Duration{});
    window::require_whole_milliseconds(options_.offset);
  }

  join::Options options_;
  std::optional<Duration> within_;
  std::optional<Duration> offset_;
  std::uint64_t max_state_ = 0;
};

}  // namespace

std::unique_ptr<cli::Tool> join_tool() { return std::make_unique<JoinTool>(); }

}  // namespace ep::operators

#include "operators/window/windowing.hpp"

#include <fmt/format.h>

#include "core/base/diagnostic.hpp"

namespace ep::window {
namespace {

using Values = std::vector<std::string>;

constexpr Int128 kTooManyWindows = 1'000'000;

// For a month, the longest that it can be.
Duration longest(Length length) { return length.duration + (31 * kDay * length.months); }

bool divides(Length step, Length length) {
  if (step.months > 0) return length.months > 0 && length.months % step.months == 0;
  return is_multiple(length.months > 0 ? kDay : length.duration, step.duration);
}

// The shortest everyday step that keeps the number of windows reasonable.
std::string_view suggested_step(Length length) {
  for (const std::string_view step : {"1s", "1m", "1h"}) {
    if (longest(length) / parse_duration(step) < kTooManyWindows / 10) return step;
  }
  return "1d";
}

}  // namespace

WindowOptions::WindowOptions(cli::Tool& tool) {
  const auto add_window = [&](const cli::Option& option) {
    tool.add_callback(option, cli::Tool::Uses::kOnce, [this, flag = option.name](const Values& values) {
      choose(flag);
      length_text_ = values[0];
      length_ = parse_length(length_text_);
      if (length_.months > 0 && (flag == "--hop" || flag == "--session")) {
        throw UsageError{"needs a fixed length, such as 30d"};
      }
    });
  };
  add_window({"--tumble", "DUR", "windows of this length, back to back; also month, quarter or year"});
  add_window({"--hop", "DUR", "windows of this length, one starting at every --every"});
  add_window({"--cumulate", "DUR", "from the start of each such period up to every --every in it"});
  add_window({"--session", "GAP", "for each key, a window that lasts until no event has come for this long"});
  tool.add_callback({"--every", "STEP", "the step of --hop or --cumulate"}, cli::Tool::Uses::kOnce,
                    [this](const Values& values) {
                      step_text_ = values[0];
                      step_ = parse_length(step_text_);
                    });
  tool.add_callback({"--offset", "DUR", "start the windows this much later"}, cli::Tool::Uses::kOnce,
                    [this](const Values& values) {
                      offset_ = parse_duration(values[0]);
                      require_whole_milliseconds(*offset_);
                    });
}

void WindowOptions::choose(const std::string& flag) {
  if (!flag_.empty() && flag_ != flag) other_flag_ = flag_;
  flag_ = flag;
}

Windowing WindowOptions::build(calendar::Zone zone) const {
  if (!other_flag_.empty()) {
    throw UsageError{fmt::format("{} and {} are two kinds of window; choose one", other_flag_, flag_)};
  }
  const bool has_steps = flag_ == "--hop" || flag_ == "--cumulate";
  if (has_steps) {
    check_step();
  } else if (!step_text_.empty()) {
    throw UsageError{
        "--every needs --hop or --cumulate; for windows that do not overlap, --tumble is enough"};
  }
  if (!has_steps && flag_ != "--tumble") {
    if (offset_) throw UsageError{"--offset needs --tumble, --hop or --cumulate"};
    return flag_ == "--session" ? Windowing{.kind = Windowing::Kind::kSession, .gap = length_.duration}
                                : Windowing{};
  }
  const Grid grid{flag_ == "--hop" ? step_ : length_, offset_.value_or(Duration{}), zone};
  if (flag_ == "--hop") return {Windowing::Kind::kScheduled, Schedule::hopping(grid, length_.duration), true};
  return {Windowing::Kind::kScheduled,
          has_steps ? Schedule::cumulating(grid, step_) : Schedule::tumbling(grid)};
}

void WindowOptions::check_step() const {
  if (step_text_.empty()) {
    throw UsageError{fmt::format("{} needs --every STEP, to say how often there is a result", flag_)};
  }
  if (flag_ == "--hop" && step_.months > 0) refuse_step("a hop needs a fixed step", "write it as 30d");
  if (flag_ == "--cumulate" && !divides(step_, length_)) {
    refuse_step("the step must divide the period", "choose one that goes into it a whole number of times");
  }
  const Int128 windows = longest(length_) / longest(step_);
  if (windows < kTooManyWindows) return;
  refuse_step(
      fmt::format("an event would be in {} windows, and the limit is {}", windows, kTooManyWindows - 1),
      fmt::format("try --every {}, or ep-aggregate --rolling for a result at each event",
                  suggested_step(length_)));
}

void WindowOptions::refuse_step(std::string message, std::string hint) const {
  const std::string text = fmt::format("{} {} --every {}", flag_, length_text_, step_text_);
  const Span step{text.size() - step_text_.size(), text.size()};
  throw UsageError{render({step, std::move(message), std::move(hint)}, "window", text)};
}

}  // namespace ep::window

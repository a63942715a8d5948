#include "operators/detect/cost_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace ep::detect {
namespace {

// Returns the new excess.
std::size_t add_excess(std::size_t& excess, std::size_t work, std::size_t allowance) {
  return excess = std::max(excess + work, allowance) - allowance;
}

}  // namespace

std::optional<CostWatch::Problem> CostWatch::check(Work work, const pattern::KeyState& state) {
  if (add_excess(excess_starts_, work.tested_starts, scale_ / 100) > 10 * scale_) {
    return Problem{
        fmt::format("has over {} events in its window, and the condition must be tried from each; {}",
                    scale_ / 100, advice()),
        true};
  }
  const std::size_t tests = work.evaluations + work.tested_starts;
  const bool is_slow = add_excess(excess_work_, tests, scale_ / 1000) > scale_;

  if (const pattern::Context* const context = state.context(); context != nullptr && context->is_indexed()) {
    const std::size_t runs = context->extras->index.size();
    const std::size_t events = context->serial - context->starts[context->starts.oldest()].serial + 1;
    const bool combines_events = runs > 10 * events;
    // Partial matches that merely wait in the index cost nothing.
    const bool is_fatal = conditions_.aggregated() != 0 && ((combines_events && runs > scale_ / 50) ||
                                                            std::min(runs, tests) > most_aggregated_runs());
    if (is_fatal || (combines_events && runs > scale_ / 10 && !std::exchange(has_warned_, true))) {
      return Problem{
          fmt::format("has {} partial matches for {}, one for each combination that a condition reads; {}",
                      runs, count_of(events, "event"), advice()),
          is_fatal};
    }
  }
  if (!is_slow || std::exchange(has_warned_, true)) return std::nullopt;
  return Problem{
      fmt::format("slows the run down: one event took {} tests of a condition; {}", tests, advice())};
}

std::string CostWatch::explain() const {
  if (conditions_.aggregated() == 0) return {};
  return fmt::format(
      "Each partial match carries its own aggregate, so the run may fail if a key has over {}.\n",
      most_aggregated_runs());
}

std::size_t CostWatch::most_aggregated_runs() const {
  return scale_ / (conditions_.aggregates_choices() ? 50 : 500);
}

std::string_view CostWatch::advice() const {
  if (conditions_.aggregates_choices())
    return "aggregate over `>=N times`, which takes all events, or shorten the window";
  if (conditions_.aggregated() != 0 || conditions_.tail())
    return "shorten the window, or work out the aggregate beforehand with ep-aggregate --rolling";
  // No comparison is indexed there.
  if (conditions_.private_readers() != 0) return "a finer key or a shorter window makes it quicker";
  return "a finer key, a shorter window or an equality makes it quicker";
}

}  // namespace ep::detect

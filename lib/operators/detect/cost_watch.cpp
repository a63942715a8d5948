#include "operators/detect/cost_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace ep::detect {
namespace {

// Adds to `excess` what `tests` has beyond the step's share of `limit`. Returns whether that has come to some
// seconds' worth.
bool overdraws(std::uint64_t& excess, CostWatch::After after, std::uint64_t tests, std::uint64_t limit) {
  using enum CostWatch::After;
  constexpr std::uint64_t kLimitsInReserve = 10'000;
  const std::uint64_t allowance = after == kEvent ? limit : after == kTimer ? limit / 10 : 0;
  excess = std::max(excess + tests, allowance) - allowance;
  return excess / kLimitsInReserve > limit;
}

}  // namespace

std::optional<CostWatch::Problem> CostWatch::check(After after, std::uint64_t tests,
                                                   const pattern::KeyState& state) {
  if (may_fail_ && overdraws(beyond_limit_, after, tests, max_tests_)) {
    return Problem{fmt::format("would take too long to match: {}; or raise --max-tests from {}",
                               describe(tests, state), max_tests_),
                   true};
  }
  if (!overdraws(beyond_slow_, after, tests, max_tests_ / 5) || std::exchange(has_warned_, true))
    return std::nullopt;
  return Problem{"slows the run down: " + describe(tests, state)};
}

std::string CostWatch::describe(std::uint64_t tests, const pattern::KeyState& state) const {
  if (conditions_.deferred() == 0) {
    return fmt::format("one step took as long as {} tests of a condition; {}", tests,
                       lays_out_every_match_ ? "--select and --events go through all events of each match, "
                                               "so drop those or --after-match every, or shorten the window"
                                             : "use lower counts");
  }
  std::string cause;
  if (const pattern::Context* const context = state.context(); context != nullptr && context->is_indexed()) {
    const std::size_t runs = context->extras->index.size();
    const std::size_t events = context->serial - context->starts[context->starts.oldest()].serial + 1;
    if (runs > 2 * events) {
      cause = fmt::format(", and {} have made {} partial matches, one for each combination that is read",
                          count_of(events, "event"), runs);
    }
  }
  return fmt::format("one step took {} tests of a condition{}; {}", tests, cause, advice());
}

std::string_view CostWatch::advice() const {
  if (conditions_.aggregates_choices())
    return "aggregate over `>=N times`, which takes all events, or shorten the window";
  if (conditions_.aggregated() != 0 || conditions_.tail())
    return "shorten the window, or work out the aggregate beforehand with ep-aggregate --rolling";
  return "use a finer key or a shorter window; ep-patterns(7) says which conditions are look-ups";
}

}  // namespace ep::detect

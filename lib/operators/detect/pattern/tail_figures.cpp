#include "operators/detect/pattern/tail_figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace ep::pattern {
namespace {

// Far more than the relative error of a sum that is added up in a balanced tree.
constexpr double kSumError = 1e-13;
constexpr Interval kAlwaysNull{1, 0};
constexpr Interval::Kind kMayBeInteger = Interval::Kind::kInteger;

Interval bound_count(const Figures& stretch, const Figures& rest) {
  return {rest.count, rest.count + stretch.count, kMayBeInteger};
}

Interval bound_min(const Figures& stretch, const Figures& rest) {
  return {std::min(stretch.least, rest.least), rest.count > 0 ? rest.least : stretch.greatest, kMayBeInteger};
}

Interval bound_max(const Figures& stretch, const Figures& rest) {
  return {rest.count > 0 ? rest.greatest : stretch.least, std::max(stretch.greatest, rest.greatest),
          kMayBeInteger};
}

Interval bound_first(const Figures& stretch, const Figures& rest) {
  if (rest.count == 0) return {stretch.least, stretch.greatest, kMayBeInteger};
  return {std::min(stretch.least, rest.first), std::max(stretch.greatest, rest.first), kMayBeInteger};
}

Interval bound_percentile(const Figures& stretch, const Figures& rest) {
  const Figures all = stretch.followed_by(rest);
  if (all.count == 0) return kAlwaysNull;
  const double error = kSumError * std::max(std::abs(all.least), std::abs(all.greatest));
  return {all.least - error, all.greatest + error};
}

Interval bound_sum(const Figures& stretch, const Figures& rest) {
  if (stretch.count + rest.count == 0) return kAlwaysNull;
  const double error = kSumError * (stretch.magnitude + rest.magnitude);
  return {rest.sum + stretch.least_tail_sum - error, rest.sum + stretch.greatest_tail_sum + error,
          kMayBeInteger};
}

// The mean moves furthest from that of the rest if the whole stretch joins it with its most extreme value.
Interval bound_mean(const Figures& stretch, const Figures& rest) {
  if (rest.count == 0) return {stretch.least, stretch.greatest};
  const double mean = rest.sum / rest.count;
  const auto pulled_to = [&](double value) {
    return stretch.count == 0 ? mean : (rest.sum + (stretch.count * value)) / (rest.count + stretch.count);
  };
  const double least = std::min(stretch.least, rest.least);
  const double greatest = std::max(stretch.greatest, rest.greatest);
  const double error = kSumError * std::max(std::abs(least), std::abs(greatest));
  return {std::max(least, std::min(mean, pulled_to(stretch.least)) - error),
          std::min(greatest, std::max(mean, pulled_to(stretch.greatest)) + error)};
}

// For a population or a sample. The squared deviations only grow as values are added.
Interval bound_deviation(const Figures& stretch, const Figures& rest) {
  const Figures all = stretch.followed_by(rest);
  if (all.count == 0) return kAlwaysNull;
  if (all.least == all.greatest) return {0, 0};
  const double error = 1e6 * kSumError * std::max(std::abs(all.least), std::abs(all.greatest));
  return {std::max(0.0, std::sqrt(rest.squared_deviations / all.count) - error),
          std::sqrt(all.squared_deviations / std::max(rest.count - 1, 1.0)) + error};
}

Interval bound_variance(const Figures& stretch, const Figures& rest) {
  const Interval deviation = bound_deviation(stretch, rest);
  return {deviation.low * deviation.low, deviation.high * deviation.high};
}

}  // namespace

Figures Figures::of(double value) {
  return {1, value, std::abs(value), 0, value, value, std::min(value, 0.0), std::max(value, 0.0), value};
}

// The squared deviations are joined as Chan, Golub and LeVeque do it.
Figures Figures::followed_by(const Figures& later) const {
  if (count == 0 || later.count == 0) return count == 0 ? later : *this;
  const double shift = (later.sum / later.count) - (sum / count);
  return {count + later.count,
          sum + later.sum,
          magnitude + later.magnitude,
          squared_deviations + later.squared_deviations +
              (shift * shift * count * later.count / (count + later.count)),
          std::min(least, later.least),
          std::max(greatest, later.greatest),
          std::min(later.least_tail_sum, least_tail_sum + later.sum),
          std::max(later.greatest_tail_sum, greatest_tail_sum + later.sum),
          first};
}

TailBounds find_tail_bounds(std::string_view aggregate) {
  using Entry = std::pair<std::string_view, TailBounds>;
  static constexpr std::array<Entry, 13> kAll{{{"COUNT", bound_count},
                                               {"MIN", bound_min},
                                               {"MAX", bound_max},
                                               {"FIRST", bound_first},
                                               {"FIRST_VALUE", bound_first},
                                               {"MEDIAN", bound_percentile},
                                               {"PERCENTILE", bound_percentile},
                                               {"SUM", bound_sum},
                                               {"AVG", bound_mean},
                                               {"STDDEV_POP", bound_deviation},
                                               {"STDDEV_SAMP", bound_deviation},
                                               {"VAR_POP", bound_variance},
                                               {"VAR_SAMP", bound_variance}}};
  const auto* const found = std::ranges::find(kAll, aggregate, &Entry::first);
  return found == kAll.end() ? nullptr : found->second;
}

}  // namespace ep::pattern

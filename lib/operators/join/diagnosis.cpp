#include "operators/join/diagnosis.hpp"

#include <fmt/format.h>

#include "operators/types/names.hpp"

namespace ep::join {

void Diagnosis::gather(Side side, std::string_view key, EventTime time) {
  encounters_[side].expected(0, key, time);
  encounters_[other(side)].open(key, time);
}

void Diagnosis::close() {
  if (!is_open_) return;
  is_open_ = false;
  for (types::Encounters& encounters : encounters_) encounters.close();
}

void Diagnosis::absorb(Diagnosis& replica) {
  if (!replica.is_open_) close();
  has_candidates_ = has_candidates_ || replica.has_candidates_;
  for (const Side side : kSides) encounters_[side].absorb(replica.encounters_[side]);
}

void Diagnosis::explain(Output& out) const {
  if (is_open_) out.warn("no pair: " + cause());
}

std::string Diagnosis::cause() const {
  if (has_candidates_) return "--where held for none of the events that met in range";
  for (const Side side : kSides) {
    if (encounters_[side].count(0) > 0) continue;
    if (side == kRight && options_.deleted)
      return fmt::format("every {} was deleted or ruled out", name(side));
    return fmt::format("every {} had a NULL key{}", name(side),
                       options_.where ? " or was ruled out by --where" : "");
  }
  const bool is_filtered = condition_.has_filter(kLeft) || condition_.has_filter(kRight);
  const std::string_view scope = is_filtered ? "of the events that --where allows, " : "";
  const std::optional<Duration> forward = encounters_[kRight].quickest(0);
  const std::optional<Duration> backward = encounters_[kLeft].quickest(0);
  if (forward || backward) {
    // Of the two directions, the one that the range misses by less is the likelier to be meant.
    const Duration zero{};
    const bool is_forward =
        !backward || (forward && !options_.latest &&
                      *forward - options_.after.value_or(zero) <= *backward - options_.before.value_or(zero));
    return fmt::format("{}{}", scope, describe_distance(is_forward ? kRight : kLeft));
  }
  if (condition_.extends_key()) {
    return fmt::format("{}no {} had the key of any {} and the values that --where equates", scope,
                       name(kRight), name(kLeft));
  }
  const Side later = options_.latest || !options_.after ? kLeft : kRight;
  return fmt::format("{}{}", scope, encounters_[later].describe_unmet(0, name(later), name(other(later))));
}

std::string Diagnosis::describe_distance(Side later) const {
  const types::Encounters& encounters = encounters_[later];
  const Duration quickest = *encounters.quickest(0);
  // An extended key would mean nothing to the user.
  const std::string distance = condition_.extends_key()
                                   ? fmt::format("the quickest {} came {} after {}", name(later),
                                                 format_duration(quickest), name(other(later)))
                                   : encounters.describe_quickest(0, name(later), name(other(later)));
  if (options_.tumble) return "no two events shared a key and a window: " + distance;
  if (options_.latest && later == kRight) return "--latest looks only back, and " + distance;
  const Duration allowed = (later == kRight ? options_.after : options_.before).value_or(Duration{});
  if (options_.latest && (!options_.before || quickest <= allowed)) {
    return fmt::format("the latest {} was always deleted or ruled out", name(kRight));
  }
  return fmt::format("{} {} may be too short: {}", later == kRight ? "--after" : "--before",
                     format_duration(allowed), distance);
}

std::string Diagnosis::name(Side side) const { return types::spell_name(options_.names[side]); }

}  // namespace ep::join

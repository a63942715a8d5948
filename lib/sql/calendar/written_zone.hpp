// The zone that a text names. What an abbreviation means can depend on the zone that the user gave.
#pragma once

#include <optional>
#include <string_view>

#include "sql/calendar/zone.hpp"

namespace ep::calendar {

struct WrittenZone {
  Zone zone;                      // Used if there is no abbreviation.
  std::string_view abbreviation;  // A view into the text, such as "CEST".

  // An abbreviation means what it means in `home`, or else what it usually does. Returns nothing if it is
  // unknown or has several meanings, as CST and IST have, and `home` does not tell which.
  std::optional<Zone> resolve(LocalTime time, Zone home) const;
};

bool is_common_abbreviation(std::string_view word);

}  // namespace ep::calendar

#include "sql/calendar/written_zone.hpp"

#include <algorithm>
#include <array>

namespace ep::calendar {
namespace {

struct Abbreviation {
  std::string_view name;
  int minutes;
};

// One that has several meanings has a row for each.
constexpr std::array<Abbreviation, 38> kAbbreviations{{
    {"EST", -300}, {"EDT", -240},  {"CST", -360},  {"CST", -300}, {"CST", 480},  {"CDT", -300}, {"CDT", -240},
    {"MST", -420}, {"MDT", -360},  {"PST", -480},  {"PDT", -420}, {"HST", -600}, {"WET", 0},    {"WEST", 60},
    {"BST", 60},   {"AKST", -540}, {"AKDT", -480}, {"CET", 60},   {"CEST", 120}, {"EET", 120},  {"EEST", 180},
    {"MSK", 180},  {"SAST", 120},  {"IST", 60},    {"IST", 120},  {"IST", 330},  {"HKT", 480},  {"SGT", 480},
    {"JST", 540},  {"KST", 540},   {"AWST", 480},  {"ACST", 570}, {"ACDT", 630}, {"AEST", 600}, {"AEDT", 660},
    {"NZST", 720}, {"NZDT", 780},  {"BRT", -180},
}};

// Looks on both sides of a change of the clocks, and in the other season, since some programs write CST all
// year.
std::optional<Zone> meaning_in(Zone home, std::string_view abbreviation, LocalTime time) {
  constexpr std::chrono::days kHalfYear{182};
  const EventTime first = home.to_instant(time);
  for (const EventTime near :
       {first, home.to_instant(time, Zone::Overlap::kLater), first - kHalfYear, first - (kHalfYear / 2)}) {
    if (home.abbreviation_at(near) == abbreviation) return Zone{home.offset_at(near)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Zone> WrittenZone::resolve(LocalTime time, Zone home) const {
  if (abbreviation.empty()) return zone;
  if (const std::optional<Zone> meant = meaning_in(home, abbreviation, time)) return meant;
  std::optional<Zone> meaning;
  int meanings = 0;
  for (const Abbreviation& known : kAbbreviations) {
    if (known.name != abbreviation) continue;
    const std::chrono::minutes offset{known.minutes};
    if (home.is_fixed() && home.offset_at({}) == offset) return home;
    meaning = Zone{offset};
    ++meanings;
  }
  return meanings == 1 ? meaning : std::nullopt;
}

bool is_common_abbreviation(std::string_view word) {
  return std::ranges::find(kAbbreviations, word, &Abbreviation::name) != kAbbreviations.end();
}

}  // namespace ep::calendar

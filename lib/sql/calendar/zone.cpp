#include "sql/calendar/zone.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/base/error.hpp"
#include "sql/calendar/region.hpp"
#include "sql/calendar/scanner.hpp"

namespace ep::calendar {
namespace {

using std::chrono::seconds;

// java.time.ZoneId.SHORT_IDS.
constexpr std::array<std::pair<std::string_view, std::string_view>, 28> kShortIds{{
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "America/Panama"},
    {"HST", "Pacific/Honolulu"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "America/Phoenix"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
}};

std::int64_t whole_seconds(Duration since_epoch) {
  const Duration bounded =
      std::clamp(since_epoch, kFirstTime.time_since_epoch(), kLastTime.time_since_epoch());
  return static_cast<std::int64_t>(floor_div(bounded.count(), kNanosPerSecond));
}

std::optional<seconds> fixed_offset(std::string_view name) {
  if (name == "Z" || name == "Etc/UTC") return seconds{0};
  Scanner in{name};
  const bool prefixed = in.accept_ignoring_case("UTC") || in.accept_ignoring_case("GMT") || in.accept("UT");
  const std::optional<seconds> offset = prefixed && in.at_end() ? seconds{0} : in.offset();
  return in.at_end() ? offset : std::nullopt;
}

// A city alone, such as "tokyo", finds its zone too.
std::optional<std::string> suggest(std::string_view name) {
  const std::vector<std::string> names = Region::all_names();
  for (const std::string& known : names) {
    if (known.find('/') == std::string::npos) continue;
    if (equals_ignoring_case(known.substr(known.rfind('/') + 1), name)) return known;
  }
  return nearest(name, names);
}

}  // namespace

std::optional<Zone> Zone::find(std::string_view name) {
  if (const auto offset = fixed_offset(name)) return Zone{*offset};
  for (const auto& [id, region] : kShortIds) {
    if (id == name) name = region;
  }
  Zone zone;
  zone.region_ = Region::find(name);
  return zone.region_ != nullptr ? std::optional{zone} : std::nullopt;
}

Zone Zone::named(std::string_view name) {
  if (const auto zone = find(name)) return *zone;
  const std::optional<std::string> suggestion = suggest(name);
  throw RecordError{fmt::format("unknown time zone '{}'; {}", excerpt(name),
                                suggestion
                                    ? "did you mean " + *suggestion + "?"
                                    : "use a name such as Europe/London, or an offset such as +05:30")};
}

Zone Zone::from_option(std::string_view name) {
  // To Java, BST is Bangladesh and AST is Alaska.
  for (const std::string_view id : {"ACT", "ART", "AST", "BST", "CST", "ECT", "IST", "NST", "SST"}) {
    if (name != id) continue;
    throw UsageError{
        fmt::format("--zone: {} has several meanings; give a name such as Europe/London, or an "
                    "offset such as +05:30",
                    name)};
  }
  try {
    return named(name);
  } catch (const RecordError& error) {
    throw UsageError{fmt::format("--zone: {}", error.what())};
  }
}

std::string Zone::name() const {
  if (region_ != nullptr) return region_->name();
  if (offset_ == seconds{0}) return "UTC";
  const auto minutes = std::abs(offset_.count()) / 60;
  return fmt::format("{}{:02}:{:02}", offset_.count() < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

std::string Zone::abbreviation_at(EventTime time) const {
  if (region_ != nullptr) return region_->period_at(whole_seconds(time.time_since_epoch())).abbreviation;
  return offset_ == seconds{0} ? name() : "GMT" + name();
}

seconds Zone::region_offset_at(EventTime time) const {
  return region_->period_at(whole_seconds(time.time_since_epoch())).offset;
}

seconds Zone::region_offset_of(LocalTime time, Overlap overlap) const {
  // Offsets are under a day and changes are days apart, so these are the only two that can apply.
  const std::int64_t second = whole_seconds(time.time_since_epoch());
  const seconds before = region_->period_at(second - kSecondsPerDay).offset;
  const seconds after = region_->period_at(second + kSecondsPerDay).offset;
  if (before == after) return before;

  const auto applies = [&](seconds offset) {
    return region_->period_at(second - offset.count()).offset == offset;
  };
  return applies(after) && (overlap == Overlap::kLater || !applies(before)) ? after : before;
}

}  // namespace ep::calendar

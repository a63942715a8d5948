#include "core/base/time.hpp"

#include <fmt/format.h>

#include <array>

#include "core/base/error.hpp"
#include "core/base/quantity.hpp"
#include "core/base/text.hpp"

namespace ep {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view symbol;
  std::string_view abbreviation;
  std::string_view word;
  Duration length;
};

constexpr Unit kWeek{"w", "wk", "week", 168h};
constexpr std::array<Unit, 7> kUnits{{{"d", "day", "day", 24h},
                                      {"h", "hr", "hour", 1h},
                                      {"m", "min", "minute", 1min},
                                      {"s", "sec", "second", 1s},
                                      {"ms", "milli", "millisecond", 1ms},
                                      {"us", "micro", "microsecond", 1us},
                                      {"ns", "nano", "nanosecond", 1ns}}};

bool names(const Unit& unit, std::string_view name) {
  if (name == unit.symbol) return true;
  if (name.ends_with('s')) name.remove_suffix(1);
  return name == unit.abbreviation || name == unit.word;
}

std::optional<Duration> length_of(std::string_view spelling) {
  if (spelling == "M") return std::nullopt;  // "M" could mean a month.
  const std::string name = to_lower(spelling);
  for (const Unit& unit : kUnits) {
    if (names(unit, name)) return unit.length;
  }
  return names(kWeek, name) ? std::optional{kWeek.length} : std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  std::string_view rest = trim(text);
  if (rest == "0") return {};
  if (!rest.empty() && rest.find_first_not_of("0123456789.") == std::string_view::npos) {
    throw UsageError{fmt::format("a duration needs a unit, such as {0}ms, {0}s or {0}m: {0}", excerpt(rest))};
  }
  Duration total{};
  do {
    const std::optional<Quantity> part = take_quantity(rest);
    const std::optional<Duration> unit = part ? length_of(part->unit) : std::nullopt;
    if (!unit) {
      throw UsageError{
          fmt::format("not a duration such as 250ms, 30s, 5m, 1h30m or 7d: '{}'", excerpt(text))};
    }
    total += Duration{part->times(unit->count())};
    if (total > kLastTime - kFirstTime) {
      throw UsageError{fmt::format("a duration can be at most 9,999 years: {}", excerpt(text))};
    }
  } while (!rest.empty());
  return total;
}

std::string format_duration(Duration duration) {
  if (duration == Duration{}) return "0s";
  if (duration < Duration{}) return '-' + format_duration(-duration);
  std::string text;
  for (const Unit& unit : kUnits) {
    if (duration < unit.length) continue;
    text += fmt::format("{}{}", static_cast<std::uint64_t>(duration / unit.length), unit.symbol);
    duration %= unit.length;
  }
  return text;
}

}  // namespace ep

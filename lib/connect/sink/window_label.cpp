#include "connect/sink/window_label.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::sink {
namespace {

constexpr std::size_t kDateSize = sizeof "2026-01-01" - 1;
constexpr std::size_t kSecondSize = sizeof "2026-01-01T09:00:00" - 1;

std::size_t digits_needed(std::string_view time) {
  const std::size_t significant = time.find_last_not_of("0:.TZ") + 1;
  for (const std::size_t size : {kDateSize, calendar::kMinutePrefixSize, kSecondSize}) {
    if (significant <= size) return size;
  }
  return time.size() - 1;
}

std::string shortened(std::string_view time, std::size_t digits) {
  std::string text{time.substr(0, std::min(digits, time.size() - 1))};
  std::ranges::replace(text, 'T', ' ');
  return text;
}

}  // namespace

std::optional<std::string> WindowLabels::label(std::string_view object) {
  const std::string start = json::unquote(json::find_member(object, "windowStart"));
  const std::string end = json::unquote(json::find_member(object, "windowEnd"));
  const std::optional<EventTime> from = times_.read(start);
  const std::optional<EventTime> to = times_.read(end);
  if (!from || !to) return std::nullopt;
  digits_ = std::max({digits_, digits_needed(start), digits_needed(end)});
  // A day on which the clocks go forward has only 23 hours.
  if (digits_ > kDateSize && *to - *from < std::chrono::hours{23}) {
    return fmt::format("{}-{}", shortened(start, digits_), shortened(end, digits_).substr(kDateSize + 1));
  }
  return fmt::format("{} to {}", shortened(start, digits_), shortened(end, digits_));
}

}  // namespace ep::sink

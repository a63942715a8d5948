// Takes a line of a log apart from the left. A method that fails leaves the position as it was.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "core/base/text.hpp"

namespace ep::formats {

// Whether `text` starts with a date and a time of day as ISO 8601 or SQL writes them.
constexpr bool starts_with_timestamp(std::string_view text) {
  return starts_like(text, "9999-99-99T99:99:99") || starts_like(text, "9999-99-99 99:99:99");
}

constexpr bool is_name_of_time(std::string_view name) {
  return name == "time" || name == "ts" || name == "t" || name == "timestamp" || name == "@timestamp";
}

// Whether a property is the one in which loggers put the time. `time=12ms` is a duration.
constexpr bool is_time_of_line(std::string_view name, std::string_view value) {
  return is_name_of_time(name) && (starts_like(value, "9999-99-99") || starts_like(value, "9999999999"));
}

inline bool is_log_level(std::string_view word) {
  constexpr std::array kLevels{"trace",   "debug", "info",  "notice",  "warn",
                               "warning", "error", "fatal", "critical"};
  return std::ranges::any_of(kLevels,
                             [word](const char* level) { return equals_ignoring_case(word, level); });
}

class LineCursor {
 public:
  explicit LineCursor(std::string_view line) : rest_(line) {}

  std::string_view rest() const { return rest_; }

  bool accept(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Takes all up to the next `end`, or all that is left, and steps over that `end`.
  std::string_view take_until(char end) {
    const std::string_view taken = take(rest_.find(end));
    take(1);
    return taken;
  }

  // After an opening quote: takes all up to the closing one, which no backslash escapes, and steps over that.
  std::optional<std::string_view> take_quoted() {
    for (std::size_t at = 0; (at = rest_.find('"', at)) != std::string_view::npos; ++at) {
      std::size_t backslashes = 0;
      while (backslashes < at && rest_[at - backslashes - 1] == '\\') ++backslashes;
      if (backslashes % 2 == 0) return take(at + 1).substr(0, at);
    }
    return std::nullopt;
  }

 private:
  std::string_view rest_;
};

constexpr std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// Logs write "-" for a field that has no value.
constexpr std::string_view unless_dash(std::string_view field) {
  return field == "-" ? std::string_view{} : field;
}

}  // namespace ep::formats

#include "connect/source/events/time_candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "connect/formats/object_writer.hpp"
#include "core/base/text.hpp"
#include "core/json/path.hpp"
#include "core/json/walk.hpp"
#include "sql/calendar/spellings.hpp"

namespace ep::source {
namespace {

// "created_at" and "createdAt" give "created" and "at".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char c : name) {
    const bool hump = c != to_lower(c) && previous == to_lower(previous);
    if (is_letter(c) && (!is_letter(previous) || hump)) words.emplace_back();
    if (is_letter(c)) words.back().push_back(to_lower(c));
    previous = c;
  }
  return words;
}

// `response_time` and `time_ms` may well be durations, so most names count only with a number that is recent
// as an epoch.
bool is_named_like_time(std::string_view name, std::string_view number) {
  constexpr std::array<std::string_view, 5> kSure{"t", "ts", "time", "timestamp", "eventtime"};
  constexpr std::array<std::string_view, 12> kLikely{"ts",      "time",    "timestamp", "datetime",
                                                     "epoch",   "date",    "when",      "at",
                                                     "created", "updated", "unixtime",  "timemillis"};
  constexpr std::size_t kEpochDigits = 9;
  const auto is_among = [](const auto& set, std::string_view word) {
    return std::find(set.begin(), set.end(), word) != set.end();
  };
  const std::vector<std::string> words = words_of(name);
  std::string joined;
  for (const std::string& word : words) joined += word;
  if (is_among(kSure, joined) && std::none_of(name.begin(), name.end(), is_digit)) return true;
  return std::min(number.find_first_not_of("0123456789"), number.size()) >= kEpochDigits &&
         std::any_of(words.begin(), words.end(), [&](const auto& word) { return is_among(kLikely, word); });
}

std::string path_of(const json::Member& member) {
  return json::to_string({json::Step{.name = json::unquote(member.key)}});
}

// Such as 20260301 and 93005. The clock may have lost its leading zeros, and may have no seconds.
std::optional<SplitTime> join_digits(const json::Member& date, const json::Member& clock) {
  constexpr std::size_t kDateDigits = 8;
  constexpr std::size_t kClockDigits = 6;
  Buffer scratch;
  const std::string day{time_text_of(date.value, scratch)};
  const std::string_view digits = time_text_of(clock.value, scratch);
  if (day.size() != kDateDigits || !calendar::has_digits_of_date(day) || digits.size() > kClockDigits ||
      !std::ranges::all_of(digits, is_digit) || words_of(clock.key) != std::vector<std::string>{"time"}) {
    return std::nullopt;
  }
  const std::size_t width = digits.size() > 4 ? kClockDigits : 4;
  return SplitTime{{path_of(date), path_of(clock)},
                   fmt::format(R"(CAST({} AS STRING) || LPAD(CAST({} AS STRING), {}, "0"))", path_of(date),
                               path_of(clock), width),
                   fmt::format("{}{:0>{}}", day, digits, width),
                   width};
}

std::optional<SplitTime> join(const json::Member& date, const json::Member& clock,
                              const calendar::EventTimeReader& reader) {
  const bool is_clock = starts_like(clock.value, "\"9:99") || starts_like(clock.value, "\"99:99");
  if (!is_clock) return join_digits(date, clock);
  if (!date.value.starts_with('"') || date.value.find(':') != std::string_view::npos) return std::nullopt;
  const std::string text = json::unquote(date.value) + ' ' + json::unquote(clock.value);
  if (!reader.looks_like_timestamp(text)) return std::nullopt;
  return SplitTime{{path_of(date), path_of(clock)},
                   fmt::format(R"({} || " " || {})", path_of(date), path_of(clock)),
                   text};
}

}  // namespace

std::optional<SplitTime> find_split_time(std::string_view object, const calendar::EventTimeReader& reader) {
  json::Member previous;
  for (const json::Member& member : json::Members{object}) {
    if (auto time = join(previous, member, reader)) return time;
    if (auto time = join(member, previous, reader)) return time;
    previous = member;
  }
  return std::nullopt;
}

std::optional<std::string> find_unset_time(std::string_view object, std::string_view candidate) {
  const std::string_view value = json::find_member(object, candidate);
  if (!starts_like(value, "\"9999-99-99\"")) return std::nullopt;
  for (const json::Member& member : json::Members{object}) {
    if (member.value == "null" && is_named_like_time(json::unquote(member.key), "")) return path_of(member);
  }
  return std::nullopt;
}

// These are the years 1982 to 2064.
bool may_be_spreadsheet_date(std::string_view text) {
  const std::optional<std::int64_t> days = parse_integer(text.substr(0, text.find('.')));
  return days && *days >= 30'000 && *days < 60'000 && formats::is_json_number(text);
}

std::string from_spreadsheet_date(std::string_view path) {
  return fmt::format("ROUND(({} - 25569) * 86400)", path);
}

bool may_be_date_and_hour(std::string_view text, EventTime now) {
  const std::optional<std::int64_t> number = parse_integer(text);
  return number && text.size() == 10 && calendar::has_digits_of_date(text.substr(0, 8)) &&
         *number % 100 < 24 && EventTime{std::chrono::seconds{*number}} > now;
}

bool may_be_date_of_digits(std::string_view name, std::string_view text) {
  const std::vector<std::string> words = words_of(name);
  return calendar::has_digits_of_date(text) &&
         std::ranges::any_of(words, [](const std::string& word) { return word == "date" || word == "day"; });
}

bool looks_like_time(std::string_view name, std::string_view raw, const calendar::EventTimeReader& reader) {
  const json::Kind kind = json::kind_of(raw);
  if (kind == json::Kind::kNull || kind == json::Kind::kBoolean) return false;
  Buffer scratch;
  const std::string_view text = time_text_of(raw, scratch);
  if (kind != json::Kind::kNumber && reader.looks_like_timestamp(text)) return true;
  const bool is_scalar = kind == json::Kind::kNumber || kind == json::Kind::kString;
  return is_scalar && is_named_like_time(name, text) && reader.can_read(text);
}

}  // namespace ep::source

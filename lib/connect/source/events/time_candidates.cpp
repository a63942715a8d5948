#include "connect/source/events/time_candidates.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/base/text.hpp"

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

}  // namespace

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

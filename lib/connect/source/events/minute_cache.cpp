#include "connect/source/events/minute_cache.hpp"

#include "core/base/simd.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

using Word = std::uint64_t;

// The offset of the seconds in the last three fields of "17/May/2015:10:05:03", or 0.
std::size_t find_seconds(std::string_view text) {
  constexpr std::string_view kClock = "9:99:99";
  for (std::size_t at = 0; at + kClock.size() <= text.size(); ++at) {
    const std::size_t end = at + kClock.size();
    if (starts_like(text.substr(at), kClock) && !starts_like(text.substr(end), ":9")) return end - 2;
  }
  return 0;
}

}  // namespace

void MinuteCache::remember(std::string_view text, EventTime time, bool knows_seconds) {
  clear();
  if (text.size() < sizeof(Word) || text.size() > kLongest) return;
  text.copy(text_.data(), text.size());
  mask_.fill(-1);
  seconds_begin_ = seconds_end_ = knows_seconds ? find_seconds(text) : 0;
  last_digit_unit_ = 1'000'000'000;
  if (seconds_begin_ > 0) {
    mask_[seconds_end_++] = 0;
    mask_[seconds_end_++] = 0;
    const std::string_view rest = text.substr(seconds_end_);
    if (starts_like(rest, ".9") || starts_like(rest, ",9")) {
      for (++seconds_end_;
           seconds_end_ < text.size() && is_digit(text[seconds_end_]) && last_digit_unit_ > 1;) {
        mask_[seconds_end_++] = 0;
        last_digit_unit_ /= 10;
      }
    }
  }
  const std::int64_t nanoseconds = nanoseconds_in(text);
  if (nanoseconds < 0) return;
  minute_ = time - Duration{nanoseconds};
  size_ = text.size();
}

EventTime MinuteCache::find(std::string_view text) const {
  if (text.size() != size_ || size_ == 0) return kEndOfTime;
  const auto differences = [&](std::size_t at) {
    return (simd::load<Word>(&text[at]) ^ simd::load<Word>(&text_[at])) & simd::load<Word>(&mask_[at]);
  };
  Word different = differences(size_ - sizeof(Word));
  for (std::size_t at = 0; at + sizeof(Word) < size_; at += sizeof(Word)) different |= differences(at);
  const std::int64_t nanoseconds = different == 0 ? nanoseconds_in(text) : -1;
  return nanoseconds >= 0 ? minute_ + Duration{nanoseconds} : kEndOfTime;
}

// Returns the time since the start of the minute, or -1 for a leap second or anything but digits.
inline std::int64_t MinuteCache::nanoseconds_in(std::string_view text) const {
  std::int64_t number = 0;
  for (std::size_t at = seconds_begin_; at < seconds_end_; ++at) {
    if (mask_[at] != 0) continue;
    if (!is_digit(text[at])) return -1;
    number = (10 * number) + (text[at] - '0');
  }
  return number * last_digit_unit_ < 60'000'000'000 ? number * last_digit_unit_ : -1;
}

}  // namespace ep::source

#include "connect/source/events/time_readers.hpp"

#include <algorithm>

#include "connect/formats/logs/cursor.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

constexpr std::size_t kMostFractionDigits = 9;

// The offset of the seconds in the last three fields of "17/May/2015:10:05:03", or 0.
std::size_t find_seconds(std::string_view text) {
  constexpr std::string_view kClock = "9:99:99";
  for (std::size_t at = 0; at + kClock.size() <= text.size(); ++at) {
    const std::size_t end = at + kClock.size();
    if (formats::starts_like(text.substr(at), kClock) && !formats::starts_like(text.substr(end), ":9"))
      return end - 2;
  }
  return 0;
}

}  // namespace

bool starts_with_day_and_month(std::string_view text) {
  if (text.starts_with('[')) text.remove_prefix(1);
  text = trim(text);
  for (int field = 0; field < 2; ++field) {
    const std::size_t digits = formats::starts_like(text, "99") ? 2 : 1;
    if (text.size() <= digits || !is_digit(text.front()) ||
        std::string_view{"-/."}.find(text[digits]) == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(digits + 1);
  }
  return true;
}

void MinuteCache::remember(std::string_view text, EventTime time, bool knows_seconds) {
  text_ = text;
  minute_ = time;
  seconds_begin_ = seconds_end_ = knows_seconds ? find_seconds(text) : 0;
  if (seconds_begin_ == 0) return;
  seconds_end_ += 2;
  if (const std::string_view rest = text.substr(seconds_end_);
      rest.starts_with('.') || rest.starts_with(',')) {
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789", 1), rest.size()) - 1;
    if (digits > 0) seconds_end_ += 1 + std::min(digits, kMostFractionDigits);
  }
  if (const std::optional<Duration> seconds = read_seconds(text)) {
    minute_ -= *seconds;
  } else {
    clear();
  }
}

EventTime MinuteCache::find(std::string_view text) const {
  const std::string_view known = text_;
  if (text.size() != known.size() || known.empty() ||
      text.substr(0, seconds_begin_) != known.substr(0, seconds_begin_) ||
      text.substr(seconds_end_) != known.substr(seconds_end_)) {
    return kEndOfTime;
  }
  if (seconds_end_ == 0) return minute_;
  const std::optional<Duration> seconds = read_seconds(text);
  return seconds ? minute_ + *seconds : kEndOfTime;
}

inline std::optional<Duration> MinuteCache::read_seconds(std::string_view text) const {
  const std::size_t mark = seconds_begin_ + 2;
  if (text[seconds_begin_] > '5' || (mark < seconds_end_ && text[mark] != text_[mark])) return std::nullopt;
  std::int64_t nanoseconds = 0;
  for (std::size_t at = seconds_begin_; at <= mark + kMostFractionDigits; ++at) {
    if (at == mark) continue;
    const char digit = at < seconds_end_ ? text[at] : '0';
    if (!is_digit(digit)) return std::nullopt;
    nanoseconds = (10 * nanoseconds) + (digit - '0');
  }
  return Duration{nanoseconds};
}

EventTime InputTimes::read_unusual(std::string_view text) {
  if (const EventTime time = cache_.find(text); time != kEndOfTime) return time;
  const EventTime time = reader_.read(text);
  has_day_and_month_ = has_day_and_month_ || (!reader_.has_format() && starts_with_day_and_month(text));
  cache_.remember(text, time, !reader_.has_format());
  return time;
}

void InputTimes::rewind() {
  reader_.rewind();
  cache_.clear();
  previous.reset();
}

void InputTimes::save(StateWriter& out) const {
  reader_.save(out);
  out.optional_time(previous);
  out.flag(has_day_and_month_);
}

void InputTimes::restore(StateReader& in) {
  reader_.restore(in);
  cache_.clear();
  if (in.version() == 1) return;
  previous = in.optional_time();
  has_day_and_month_ = in.flag();
}

InputTimes& TimeReaders::look_up(std::string_view input) {
  if (last_ != nullptr && last_->second.has_day_and_month()) had_day_and_month_ = true;
  const auto found = by_input_.find(input);
  last_ = &*(found != by_input_.end() ? found : by_input_.emplace(input, unused_).first);
  return last_->second;
}

bool TimeReaders::depends_on_order() const {
  return unused_.depends_on_order() || had_day_and_month_ ||
         (last_ != nullptr && last_->second.has_day_and_month());
}

void TimeReaders::rewind() {
  for (auto& [input, times] : by_input_) times.rewind();
}

void TimeReaders::save(StateWriter& out) const {
  out.number(by_input_.size());
  for (const auto& [input, times] : by_input_) {
    out.text(input);
    times.save(out);
  }
}

void TimeReaders::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) of(in.text()).restore(in);
}

}  // namespace ep::source

#include "connect/source/events/time_readers.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace ep::source {

bool starts_with_day_and_month(std::string_view text) {
  if (text.starts_with('[')) text.remove_prefix(1);
  text = trim(text);
  for (int field = 0; field < 2; ++field) {
    const std::size_t digits = starts_like(text, "99") ? 2 : 1;
    if (text.size() <= digits || !is_digit(text.front()) ||
        std::string_view{"-/."}.find(text[digits]) == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(digits + 1);
  }
  return true;
}

EventTime InputTimes::read_unusual(std::string_view text) {
  using enum calendar::EventTimeReader::Dependence;
  const EventTime time = reader_.read(text);
  auto dependence = reader_.last_dependence();
  if (!has_day_and_month_ && !reader_.has_format() && starts_with_day_and_month(text)) {
    has_day_and_month_ = true;
    dependence = kNewContext;
  }
  if (dependence == kNone) {
    cache_.remember(text, time, !reader_.has_format());
    return time;
  }
  cache_.clear();
  ++counts_.in_turn;
  if (dependence == kNewContext) ++counts_.new_contexts;
  return time;
}

void InputTimes::note_time(EventTime time) {
  reader_.set_previous(time);
  cache_.clear();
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
  last_ = &*(found != by_input_.end() ? found
                                      : by_input_.try_emplace(std::string{input}, unused_, counts_).first);
  return last_->second;
}

bool TimeReaders::depends_on_order() const {
  return unused_.depends_on_order() || had_day_and_month_ ||
         (last_ != nullptr && last_->second.has_day_and_month());
}

std::optional<std::string> TimeReaders::describe_guess(calendar::Zone zone) const {
  for (const auto& [input, times] : by_input_) {
    const std::optional<EventTime> time = times.reader().guessed_time();
    if (!time) continue;
    return fmt::format(
        "warning: {} has times in an hour that the clocks of {} repeated, and does not show which of the two "
        "is meant; the first such time was taken for {}",
        printable(input), zone.name(), calendar::format_rfc3339(*time));
  }
  return std::nullopt;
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

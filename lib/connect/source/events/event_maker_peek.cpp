// The part of EventMaker that looks at messages without making events of them.
#include <fmt/format.h>

#include <algorithm>

#include "connect/io/signals.hpp"
#include "connect/source/events/event_maker.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {

// Calls `visit` with each object of the message in the event. What would be rejected is left out.
template <typename Visit>
void EventMaker::for_each_object(const formats::Message& message, Visit visit) {
  if (is_skipped(message) || !message.problem.empty() || message.control != nullptr) return;
  for (bool is_first = true; is_first || has_more(); is_first = false) {
    try {
      if (!is_first) read_next();
      if (!is_first || read_first(message)) visit();
    } catch (const RecordError&) {
      continue;
    }
  }
  writer_.take_invalid_bytes();
}

// A file that has strayed into a folder of logs would otherwise cost them their times in silence.
void EventMaker::note_whether_timed(const formats::Message& message) {
  const bool has_warned = has_seen_format_time_ && !untimed_input_.empty();
  has_seen_format_time_ = has_seen_format_time_ || !format_time_.empty();
  if (options_.find_time && events_lack_time() && untimed_input_.empty()) untimed_input_ = message.input;
  if (has_warned || !has_seen_format_time_ || untimed_input_.empty()) return;
  warn_(fmt::format(
      "warning: the first event of {} has no time, so no file's events get one; leave it out, or give --time",
      printable(untimed_input_)));
}

void EventMaker::survey(formats::FileReader& reader) {
  // A file in which no record has a time would otherwise be read to its end.
  constexpr int kMostWithoutTime = 1000;
  formats::Message message;
  try {
    for (int without_time = 0; without_time < kMostWithoutTime && !io::stop_requested();) {
      if (reader.next(message) != formats::Status::kReady || message.control != nullptr) return;
      bool is_settled = false;
      ++without_time;
      for_each_object(message, [&] {
        prepare_for_time(message);
        note_whether_timed(message);
        const bool has_time = !events_lack_time() && times_.has_time(record(message));
        const bool time_is_open = has_time ? times_.learn_date_order(record(message)) : !events_lack_time();
        const bool cast_is_open = editor_.learn_date_order(event_.object, message.input);
        if (has_time || cast_is_open) without_time = 0;
        is_settled = !time_is_open && !cast_is_open;
      });
      if (is_settled) return;
    }
  } catch (const Failure&) {
    return;
  }
}

std::optional<EventTime> EventMaker::peek_time(const formats::Message& message) {
  if (is_skipped(message) || !message.problem.empty() || message.control != nullptr) return std::nullopt;
  if (message.converter != nullptr) {
    if (const auto time = unpacker_.opens_all() ? std::nullopt : times_.peek_unconverted(message))
      return time;
  } else if (times_.basis() == TimeFinder::Basis::kMessageTimestamp) {
    return message_time(message);
  } else if (scan_without_validating(message)) {
    if (times_.is_absent(fields_)) return std::nullopt;
    try {
      return times_.find(record(message));
    } catch (const RecordError&) {
      return std::nullopt;
    }
  }
  std::optional<EventTime> least;
  for_each_object(message, [&] {
    find_time(message);
    if (event_.time) least = std::min(*event_.time, least.value_or(kEndOfTime));
  });
  return least;
}

std::size_t EventMaker::peek_times(const formats::Message& message, std::span<const std::string_view> lines,
                                   std::span<EventTime> times) {
  const bool is_quick = message.converter == nullptr && message.decoded && has_time_in_payload(message);
  return is_quick ? times_.peek_usual(lines, times) : 0;
}

// Whether the time is a property of the payload as it stands.
inline bool EventMaker::has_time_in_payload(const formats::Message& message) const {
  return times_.basis() == TimeFinder::Basis::kProperty && properties_.empty() &&
         !times_.depends_on_order() && !unpacker_.opens_all() && !payload_converter_ && message.payload &&
         (message.event == nullptr || options_.time);
}

// Returns false if the message takes more than a scan.
inline bool EventMaker::scan_without_validating(const formats::Message& message) {
  if (!has_time_in_payload(message)) return false;
  try {
    const std::string_view text = message.decoded ? *message.payload : decode_payload(decoder_, message);
    const std::string_view object = message.one_line ? text : trim(text);
    if (!object.starts_with('{')) return false;
    event_.object = object;
    if (!times_.peek_property(object, fields_)) projection_.scan(object, fields_);
    return true;
  } catch (const RecordError&) {
    return false;
  }
}

bool EventMaker::has_time(const formats::Message& line) {
  bool found = false;
  for_each_object(line, [&] { found = times_.must_decide(record(line)) || times_.has_time(record(line)); });
  return found;
}

formats::ReadOptions::TimeTest make_time_test(const EventOptions& options) {
  struct Probe {
    explicit Probe(EventOptions copy) : options(std::move(copy)) {}

    EventOptions options;
    EventMaker maker{options};
  };
  return [probe = std::make_shared<Probe>(options)](const formats::Message& line) {
    return probe->maker.has_time(line);
  };
}

}  // namespace ep::source

#include "connect/source/first_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

using std::chrono::days;

constexpr Duration kYear = days{365};

struct TimeSpan {
  InputFile* file;
  EventTime first = kEndOfTime;
  EventTime last = kEndOfTime;
};

// Reads the times of a file for as long as `goes_on(span)` holds.
template <typename Test>
TimeSpan read_span(InputFile& file, EventMaker& maker, Test goes_on) {
  constexpr int kMostWithoutTime = 1000;
  TimeSpan span{&file};
  file.survey([&](formats::FileReader& reader) {
    formats::Message message;
    try {
      for (int without_time = 0; without_time < kMostWithoutTime && !io::stop_requested(); ++without_time) {
        if (reader.next(message) != formats::Status::kReady) return;
        const std::optional<EventTime> time = maker.peek_time(message);
        if (!time) continue;
        if (span.first == kEndOfTime) span.first = *time;
        span.last = *time;
        without_time = 0;
        if (!goes_on(span)) return;
      }
    } catch (const Failure&) {
      return;
    }
  });
  return span;
}

// The file starts in an hour that the clocks repeated, and `first` is the earlier reading. Which is right
// shows in the side on which it leaves that hour, and in whether it has passed through both.
void choose_repeated_hour(InputFile& file, EventTime first, EventMaker& maker) {
  using enum calendar::EventTimeReader::Direction;
  const calendar::Zone zone = maker.options().language.zone;
  const EventTime second = zone.to_instant(zone.to_local(first), calendar::Zone::Overlap::kLater);
  calendar::EventTimeReader& reader = maker.time_reader(file.name());
  bool has_both = false;
  const auto read_hour = [&](EventTime start, calendar::EventTimeReader::Direction direction) {
    reader.expect_first(start, direction);
    maker.rewind();
    has_both = false;
    return read_span(file, maker,
                     [&](const TimeSpan& span) {
                       if (!zone.is_repeated(span.last)) return false;
                       has_both |= zone.offset_at(span.last) != zone.offset_at(start);
                       return true;
                     })
        .last;
  };
  const EventTime first_outside = read_hour(first, kUnknown);
  if (zone.is_repeated(first_outside)) return;
  const auto direction = first_outside > first ? kForwards : kBackwards;
  // It starts in the hour that is further from there only if it then passes through the other too.
  const auto [further, nearer] = direction == kForwards ? std::pair{first, second} : std::pair{second, first};
  read_hour(further, direction);
  if (!has_both) reader.expect_first(nearer, direction);
}

// If the files end in December and begin in January, with most of the year between, the January is the next.
void pass_into_next_year(std::vector<TimeSpan> spans, EventMaker& maker, FeedListener& listener) {
  std::ranges::sort(spans, {}, &TimeSpan::first);
  if (spans.empty() || spans.back().first - spans.front().first < kYear / 2) return;
  for (TimeSpan& span : spans) span = read_span(*span.file, maker, [](const TimeSpan&) { return true; });
  const EventTime end = std::ranges::max(spans, {}, &TimeSpan::last).last;
  if (spans.front().first + kYear - end > days{31}) return;
  EventTime reached = spans.front().last;
  for (auto late = spans.begin(); late != spans.end(); raise_to(reached, late++->last)) {
    if (late->first - reached < kYear / 2) continue;
    for (const TimeSpan& early : std::span{spans.begin(), late})
      maker.time_reader(early.file->name()).expect_first(early.first + kYear);
    return listener.warn(fmt::format("taking {} for the year after {}, since the files run into that year",
                                     printable(spans.front().file->name()), printable(late->file->name())));
  }
}

}  // namespace

void settle_first_times(std::span<const std::unique_ptr<InputFile>> files, EventMaker& maker,
                        FeedListener& listener) {
  const calendar::Zone zone = maker.options().language.zone;
  if (maker.events_lack_time() || (zone.is_fixed() && !maker.options().year)) return;
  std::vector<TimeSpan> without_year;
  for (const std::unique_ptr<InputFile>& file : files) {
    const TimeSpan span = read_span(*file, maker, [](const TimeSpan&) { return false; });
    if (span.first == kEndOfTime) continue;
    if (maker.time_reader(file->name()).has_supplied_year()) without_year.push_back(span);
    if (maker.time_reader(file->name()).guessed_time()) choose_repeated_hour(*file, span.first, maker);
  }
  maker.rewind();
  pass_into_next_year(std::move(without_year), maker, listener);
  maker.rewind();
}

}  // namespace ep::source

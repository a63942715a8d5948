// The first line is a time, read in every spelling. The rest is a pattern to read it by and to write it with.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/base/error.hpp"
#include "fuzz/input.hpp"
#include "sql/calendar/event_time_reader.hpp"

namespace {

using ep::calendar::TimePattern;
using ep::calendar::Zone;

void try_pattern(std::string_view format, TimePattern::Dialect dialect, std::string_view text, Zone zone) {
  try {
    const TimePattern pattern{format, dialect};
    const auto timestamp = pattern.parse(text);
    if (timestamp && !ep::calendar::is_in_range(timestamp->local)) std::abort();
    ep::Buffer out;
    pattern.format(out, timestamp ? timestamp->instant(zone) : ep::EventTime{}, zone);
    pattern.parse(out.view());
  } catch (const ep::RecordError&) {
    // A bad pattern is ignored.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view format = ep::fuzz::as_text(data, size);
  const std::string_view text = ep::fuzz::take_line(format);
  const Zone zone = Zone::named("America/New_York");

  ep::calendar::EventTimeReader reader{{.zone = zone, .year = 2024}};
  for (const std::string_view time : {text, format}) {
    reader.looks_like_timestamp(time);
    if (reader.can_read(time) && !ep::calendar::is_in_range(reader.read(time))) std::abort();
  }
  using enum TimePattern::Dialect;
  for (const auto dialect : {kDateTimeFormatter, kEventTime, kSimpleDateFormat}) {
    try_pattern(format, dialect, text, zone);
  }
  return 0;
}

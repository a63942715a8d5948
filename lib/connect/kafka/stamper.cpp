#include "connect/kafka/stamper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "connect/source/events/message_envelope.hpp"
#include "core/base/text.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::kafka {

Stamper::Stamper(const std::optional<Settings>& known, Warn warn) {
  if (!known) {
    // Brokers look for what to delete this often, and may overwrite any timestamp.
    max_age_ = max_ahead_ = std::chrono::minutes{5};
    needs_header_ = true;
    warn_once_ = std::move(warn);
    return;
  }
  Settings settings = *known;
  // Half of a limit leaves a message time to be read, and allows for delays and for clocks that differ.
  const auto limit = [&](std::optional<Duration>& bound, const std::string& name) {
    const std::int64_t millis = parse_integer(settings[name]).value_or(-1);
    const Duration half = Duration{std::chrono::milliseconds{millis}} / 2;
    if (millis >= 0) bound = std::min(bound.value_or(half), half);
  };
  if (settings["cleanup.policy"].find("delete") != std::string::npos) limit(max_age_, "retention.ms");
  limit(max_age_, "message.timestamp.before.max.ms");
  limit(max_ahead_, "message.timestamp.after.max.ms");
  // Before Kafka 3.6, one setting served for both directions.
  limit(max_age_, "message.timestamp.difference.max.ms");
  limit(max_ahead_, "message.timestamp.difference.max.ms");
  needs_header_ = settings["message.timestamp.type"] == "LogAppendTime";
}

std::int64_t Stamper::stamp(EventTime time, ProcessingTime now, HeadersHandle& headers) const {
  const std::int64_t millis = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
  const Duration age = now.time_since_epoch() - time.time_since_epoch();
  const bool fits = millis > 0 && age <= max_age_.value_or(age) && -age <= max_ahead_.value_or(-age);
  if (fits && !needs_header_) return millis;
  if (!fits && warn_once_) {
    std::exchange(warn_once_, {})(fmt::format(
        "the topic's retention cannot be read without the permission DescribeConfigs, so events that are not "
        "recent are stamped now, and have their time in the header {}",
        source::kEventTimeHeader));
  }
  if (!headers) headers.reset(rd_kafka_headers_new(1));
  const std::string text = calendar::format_rfc3339(time);
  rd_kafka_header_add(headers.get(), source::kEventTimeHeader.data(), std::ssize(source::kEventTimeHeader),
                      text.data(), std::ssize(text));
  return fits ? millis : 0;
}

}  // namespace ep::kafka

#include "connect/kafka/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/list.hpp"
#include "core/base/text.hpp"
#include "sql/calendar/event_time_reader.hpp"
#include "sql/calendar/spellings.hpp"

namespace ep::kafka {
namespace {

// No message is stamped before 1970, and negative times have other meanings in Kafka's protocol.
Bound at(Duration since_epoch) {
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(std::max(since_epoch, Duration{}));
  return {Bound::Kind::kTime, millis.count()};
}

std::optional<Duration> as_duration(std::string_view text) {
  if (text.ends_with(" ago")) text = trim(text.substr(0, text.rfind(' ')));
  if (text.starts_with('-')) text.remove_prefix(1);
  try {
    return parse_duration(text);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// A small number is meant as an offset or lacks its unit.
bool is_misleading_number(std::string_view text) {
  constexpr std::int64_t kLeastEpoch = 100'000'000;
  const std::optional<std::int64_t> number = parse_integer(text);
  return number && *number < kLeastEpoch && !calendar::has_digits_of_date(text);
}

}  // namespace

Bound parse_bound(std::string_view flag, std::string_view text, calendar::Zone zone, ProcessingTime now) {
  if (text == "beginning") return {Bound::Kind::kBeginning};
  if (text == "end") return {Bound::Kind::kEnd};
  if (!is_misleading_number(text)) {
    if (const std::optional<Duration> ago = as_duration(text)) return at(now.time_since_epoch() - *ago);
    calendar::EventTimeReader reader{{.zone = zone}};
    if (reader.can_read(text)) return at(reader.read(text).time_since_epoch());
  }
  throw UsageError{fmt::format("{}: not beginning, end, a time (2026-01-01T09:00Z) or a duration (2h): {}",
                               flag, excerpt(text))};
}

PartitionChoice PartitionChoice::list(std::string_view text) {
  PartitionChoice choice;
  for (const std::string_view item : split_list(text)) {
    const std::size_t dash = item.find('-');
    const std::optional<std::int64_t> first = parse_integer(item.substr(0, dash));
    const std::optional<std::int64_t> last = dash == item.npos ? first : parse_integer(item.substr(dash + 1));
    if (!first || !last || *last < *first || *last >= INT32_MAX) {
      throw UsageError{fmt::format("expected numbers and ranges, such as 0,2,4-7: {}", excerpt(text))};
    }
    choice.ranges_.emplace_back(*first, *last);
  }
  return choice;
}

PartitionChoice PartitionChoice::shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<std::int64_t> index = parse_integer(text.substr(0, slash));
  const std::optional<std::int64_t> count =
      slash == text.npos ? std::nullopt : parse_integer(text.substr(slash + 1));
  if (!index || !count || *index < 1 || *index > *count) {
    throw UsageError{fmt::format("expected I/N, with I from 1 to N: {}", excerpt(text))};
  }
  PartitionChoice choice;
  choice.shard_ = *index - 1;
  choice.shards_ = *count;
  return choice;
}

std::vector<std::int32_t> PartitionChoice::among(std::int32_t count) const {
  std::vector<std::int32_t> chosen;
  for (std::int32_t partition = 0; partition < count; ++partition) {
    const auto holds_it = [&](const auto& range) {
      return range.first <= partition && partition <= range.second;
    };
    if (partition % shards_ == shard_ && (ranges_.empty() || std::ranges::any_of(ranges_, holds_it))) {
      chosen.push_back(partition);
    }
  }
  return chosen;
}

std::int64_t PartitionChoice::least_count() const {
  std::int64_t count = 0;
  for (const auto& range : ranges_) count = std::max(count, range.second + 1);
  return count;
}

}  // namespace ep::kafka

#include "connect/kafka/selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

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

std::int64_t parse_count(std::string_view flag, std::string_view text, std::int64_t most = INT64_MAX - 1) {
  const std::optional<std::int64_t> number = parse_integer(trim(text));
  if (number && *number >= 0 && *number <= most) return *number;
  throw UsageError{fmt::format("{}: not a number from 0 on, as in offset:7, offset:0=7,2=40 or last:10: {}",
                               flag, excerpt(text))};
}

Bound parse_offsets(std::string_view flag, std::string_view text) {
  Bound bound{Bound::Kind::kOffsets};
  if (text.find('=') == std::string_view::npos) {
    bound.offsets[Bound::kEveryPartition] = parse_count(flag, text);
    return bound;
  }
  for (const std::string_view item : split_list(text)) {
    const std::size_t equals = std::min(item.find('='), item.size());
    const auto partition = static_cast<std::int32_t>(parse_count(flag, item.substr(0, equals), INT32_MAX));
    bound.offsets[partition] = parse_count(flag, item.substr(std::min(equals + 1, item.size())));
  }
  return bound;
}

}  // namespace

std::optional<std::int64_t> Bound::offset_for(std::int32_t partition) const {
  auto found = offsets.find(partition);
  if (found == offsets.end()) found = offsets.find(kEveryPartition);
  return found == offsets.end() ? std::nullopt : std::optional{found->second};
}

Bound parse_bound(std::string_view flag, std::string_view text, calendar::Zone zone, ProcessingTime now) {
  if (text == "beginning") return {Bound::Kind::kBeginning};
  if (text == "end") return {Bound::Kind::kEnd};
  const std::string_view after_colon = text.substr(text.find(':') + 1);
  if (text.starts_with("offset:")) return parse_offsets(flag, after_colon);
  if (text.starts_with("last:")) return {.kind = Bound::Kind::kLast, .count = parse_count(flag, after_colon)};
  if (!is_misleading_number(text)) {
    if (const std::optional<Duration> ago = as_duration(text)) return at(now.time_since_epoch() - *ago);
    calendar::EventTimeReader reader{{.zone = zone}};
    if (reader.can_read(text)) return at(reader.read(text).time_since_epoch());
  }
  throw UsageError{fmt::format(
      "{}: not beginning, end, a time (2026-01-01T09:00Z), a duration (2h), offset:N or last:N: {}", flag,
      excerpt(text))};
}

void check_topic_name(std::string_view topic) {
  constexpr std::size_t kLongest = 249;
  const auto is_legal = [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
  };
  if (topic.empty() || topic.size() > kLongest || !std::ranges::all_of(topic, is_legal)) {
    throw UsageError{
        fmt::format("a topic has one name, of up to {} letters, digits, dots, dashes and underscores: {}",
                    kLongest, excerpt(topic))};
  }
}

void TopicChoice::add(const std::string& text) {
  arguments_.push_back(text);
  if (!text.starts_with('^')) {
    check_topic_name(text);
    names_.push_back(text);
    return;
  }
  const auto& pattern = patterns_.emplace_back(std::make_shared<RE2>(text, RE2::Quiet));
  if (!pattern->ok()) throw UsageError{"invalid regular expression: " + printable(pattern->error())};
}

bool TopicChoice::contains(std::string_view topic) const {
  const auto matches = [&](const auto& pattern) {
    return !topic.starts_with("__") && RE2::PartialMatch({topic.data(), topic.size()}, *pattern);
  };
  return std::ranges::count(names_, topic) > 0 || std::ranges::any_of(patterns_, matches);
}

std::string TopicChoice::description() const {
  return printable(fmt::format("topic{} {}", arguments_.size() > 1 ? "s" : "", fmt::join(arguments_, ", ")));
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

bool PartitionChoice::contains(std::int32_t partition) const {
  const auto holds_it = [&](const auto& range) {
    return range.first <= partition && partition <= range.second;
  };
  return partition % shards_ == shard_ && (ranges_.empty() || std::ranges::any_of(ranges_, holds_it));
}

void PartitionChoice::save(StateWriter& out) const {
  for (const auto& [first, last] : ranges_) {
    for (const std::int64_t number : {first, last}) out.number(static_cast<std::uint64_t>(number));
  }
  for (const std::int64_t number : {shard_, shards_}) out.number(static_cast<std::uint64_t>(number));
}

std::int64_t PartitionChoice::last_listed() const {
  std::int64_t last = 0;
  for (const auto& range : ranges_) last = std::max(last, range.second);
  return last;
}

}  // namespace ep::kafka

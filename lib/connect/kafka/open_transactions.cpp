#include "connect/kafka/open_transactions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/kafka/partition_reader.hpp"

namespace ep::kafka {
namespace {

using namespace std::chrono_literals;

// Kafka Streams commits ten times a second. Flink may take minutes.
constexpr Duration kShortTransaction = 5s;
// So many messages of a partition are looked at past --to.
constexpr Offset kSample = 1000;

// Nothing if no message is wanted. If they cannot be read, they may be of any time.
std::optional<EventTime> oldest_from(PartitionReader& reader, FetcherPool& fetchers,
                                     source::TimeScanner& times) {
  constexpr Duration kTimeout = 10s;
  std::optional<EventTime> oldest;
  formats::Message message;
  for (ProcessingTime heard_at = io::now(); !reader.is_exhausted();) {
    if (reader.find_head()) {
      reader.take_head(message);
      oldest = std::min(oldest.value_or(kEndOfTime), times.time_of(message).value_or(kEndOfTime));
      heard_at = io::now();
    } else if (reader.gap() != Gap::kNone || io::stop_requested() || io::now() - heard_at > kTimeout) {
      return kBeginningOfTime;
    } else {
      fetchers.serve();
      std::this_thread::sleep_for(1ms);
    }
  }
  return oldest;
}

// For each partition that has wanted messages between its end and `limits`, the oldest of their times.
std::vector<std::pair<const Cursor*, EventTime>> look_past_ends(const Config& config,
                                                                const Position& position,
                                                                const Offsets& limits,
                                                                source::TimeScanner& times,
                                                                source::FeedListener& listener) {
  const Warn warn = [&](std::string_view message) { listener.warn(message); };
  std::optional<FetcherPool> fetchers;
  const io::File wakeup = make_eventfd();
  const PartitionReader::Context context{position, /*wants_headers=*/true, warn, wakeup.descriptor()};
  std::vector<std::pair<const Cursor*, EventTime>> found;
  for (const Cursor& cut : position.cursors) {
    const auto end = limits.find(cut.partition);
    if (end == limits.end() || cut.end >= end->second) continue;
    if (!fetchers) fetchers.emplace(config, 1, /*has_quiet=*/false, warn);
    Cursor cursor{
        .partition = cut.partition, .next = cut.end, .end = end->second, .sift_until = cut.sift_until};
    PartitionReader reader{context, *fetchers, fetchers->ordinary(), cursor};
    if (const std::optional<EventTime> oldest = oldest_from(reader, *fetchers, times))
      found.emplace_back(&cut, *oldest);
  }
  return found;
}

}  // namespace

Offsets await_transactions(Client& committed, const Offsets& written, bool waits_for_all, const Warn& warn) {
  const ProcessingTime began = io::now();
  Offsets readable = written;
  Partitions open = partitions_of(written);
  for (bool has_warned = false;; std::this_thread::sleep_for(50ms)) {
    for (const auto& [partition, stable] : offsets(committed, open, kLatest))
      readable[partition] = std::min(stable, written.at(partition));
    std::erase_if(open,
                  [&](const Partition& partition) { return readable[partition] == written.at(partition); });
    const bool is_long = io::now() - began > kShortTransaction;
    if (open.empty() || io::stop_requested() || (is_long && !waits_for_all)) return readable;
    if (is_long && !std::exchange(has_warned, true))
      warn("waiting for a transaction that is open in " + describe(open));
  }
}

void report_hidden(Config config, const Position& position, const Offsets& written,
                   source::TimeScanner& times, source::FeedListener& listener) {
  config.set("isolation.level", "read_uncommitted", "ep");
  for (const auto& [cut, oldest] : look_past_ends(config, position, written, times, listener)) {
    listener.warn(fmt::format(
        "{}: a transaction is open at offset {}, so the partition ends there, and time stops short of "
        "what follows",
        describe(cut->partition), cut->end));
    listener.hide_from(oldest);
  }
}

void report_left_out(const Config& config, const Position& position, Offsets latest,
                     source::TimeScanner& times, source::FeedListener& listener) {
  for (const Cursor& cursor : position.cursors) {
    if (latest.contains(cursor.partition))
      latest[cursor.partition] = std::min(latest[cursor.partition], cursor.end + kSample);
  }
  for (const auto& [cut, oldest] : look_past_ends(config, position, latest, times, listener))
    listener.stop_time_at(std::max(oldest - 1ms, kBeginningOfTime));
}

void report_too_new(const Config& config, Client& client, const Position& position, Offsets latest,
                    source::TimeScanner& times, source::FeedListener& listener) {
  const Offsets firsts = offsets(client, partitions_of(latest), position.until);
  Position rest{.since = position.until};
  for (const auto& [partition, first] : firsts) {
    if (first < 0) continue;
    rest.cursors.push_back({.partition = partition, .end = first, .sift_until = kUnbounded});
    latest[partition] = std::min(latest[partition], first + kSample);
  }
  for (const auto& [cut, oldest] : look_past_ends(config, rest, latest, times, listener))
    listener.stop_time_at(oldest);
}

}  // namespace ep::kafka

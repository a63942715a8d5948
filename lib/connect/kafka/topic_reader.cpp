#include "connect/kafka/topic_reader.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <ranges>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/io/temporary_folder.hpp"
#include "connect/kafka/gaps.hpp"
#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSweepInterval = 1ms;
constexpr std::chrono::milliseconds kServeInterval = 50ms;
// A broker that has just started may deny a topic for a moment.
constexpr std::chrono::seconds kDeniedForGood = 10s;
constexpr int kRequestTimeoutMillis = 2000;

bool is_unknown(Error error) {
  return error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

// The partitions share a budget of steps. Among many, a step for each message would cost more than it is
// worth.
source::WatermarkPlan::Builder empty_plan_for(std::size_t partitions) {
  constexpr std::size_t kBudget = 1 << 18;
  return source::WatermarkPlan::Builder{
      std::clamp<std::size_t>(kBudget / std::max<std::size_t>(partitions, 1), 256, 16'384),
      std::clamp<std::size_t>(partitions / 16, 1, 32)};
}

}  // namespace

TopicReader::TopicReader(Options options, std::span<const Partition> partitions)
    : options_(std::move(options)),
      fetchers_(options_.config, partitions.size(), /*has_quiet=*/options_.is_live, options_.warn),
      measured_at_(io::now()),
      extent_(Extent::of(client(), partitions)),
      outage_(options_.subscription.topics().description(), options_.warn) {}

void TopicReader::note_readable(const Offsets& ends) {
  for (const auto& [partition, end] : ends)
    extent_.latest[partition] = std::max(extent_.latest.at(partition), end);
}

void TopicReader::start(Position& position) {
  position_ = &position;
  skip_gaps(options_.subscription.client(), extent_, position, options_.listener);
  for (const Cursor& cursor : position.cursors) {
    if (!cursor.topic_id.empty()) ids_[cursor.partition.topic] = cursor.topic_id;
  }
  fix_ends(extent_.latest, measured_at_);
  const std::size_t count = extent_.latest.size();
  if (options_.times != nullptr)
    scanning_fetchers_.emplace(options_.config, count, /*has_quiet=*/false, options_.warn);
  merger_.emplace(Split::Context{.reading = {position, options_.wants_headers, options_.warn},
                                 .fetchers = fetchers_,
                                 .listener = options_.listener,
                                 .is_live = options_.is_live,
                                 .times = options_.times,
                                 .scanning_fetchers = scanning_fetchers_ ? &*scanning_fetchers_ : nullptr,
                                 .spool_file = [this] { return spool_file(); },
                                 .empty_plan = empty_plan_for(count)});
  descriptor_ = merger_->descriptor();
  for (Cursor& cursor : position.cursors) {
    if (cursor.finished) continue;
    if (extent_.latest.contains(cursor.partition)) {
      partitions_.insert(cursor.partition);
      merger_->add(cursor, extent_.latest.at(cursor.partition));
    } else if (cursor.end == kUnbounded) {
      // The partition went with its topic, and may yet come back.
      options_.listener.set_caught_up(cursor.split, true);
    } else {
      cursor.finished = true;
      options_.listener.finish_split(cursor.split);
    }
  }
  add_new_partitions(extent_.latest);
  if (scanning_fetchers_) scanning_fetchers_->find_leaders();
  fetchers_.find_leaders();
  // A later connection would be taken for an interruption.
  fetchers_.connect(partitions_of(extent_.latest));
  interruptions_ = fetchers_.refreshes();
  monitor_.emplace(options_.subscription, partitions_of(extent_.latest), position.awaits_producers,
                   options_.is_live ? std::optional{options_.lateness} : std::nullopt);
}

// It goes away with the last spool. /tmp is often held in memory.
std::shared_ptr<SpoolFile> TopicReader::spool_file() {
  std::shared_ptr<SpoolFile> file = spool_file_.lock();
  if (!file) spool_file_ = file = std::make_shared<SpoolFile>(io::temporary_folder("/var/tmp"));
  return file;
}

// A partition that is added later is read from its first message, whatever --from says of the others.
void TopicReader::add_new_partitions(const Offsets& ends) {
  if (position_->has_fixed_ends() || ends.size() == partitions_.size()) return;
  std::deque<Cursor>& cursors = position_->cursors;
  Partitions added;
  for (const auto& [partition, end] : ends) {
    if (!partitions_.insert(partition).second) continue;
    added.push_back(partition);
    const auto found = std::ranges::find(cursors, partition, &Cursor::partition);
    merger_->add(found != cursors.end()
                     ? *found
                     : cursors.emplace_back(Cursor{partition, options_.listener.add_split()}),
                 end);
  }
  are_ids_due_ = true;
  options_.warn("now also reading " + describe(added));
}

// Once a --to that was in the future has come, the partitions end where they are.
void TopicReader::fix_ends(const Offsets& ends, ProcessingTime asked_at) {
  if (position_->until == kUnbounded || position_->has_fixed_ends()) return;
  if (asked_at.time_since_epoch() < std::chrono::milliseconds{position_->until} + kArrivalTime) return;
  for (Cursor& cursor : position_->cursors) {
    cursor.end = std::max(ends.contains(cursor.partition) ? ends.at(cursor.partition) : 0, cursor.next);
  }
}

void TopicReader::scan_backlog(const Partitions& from_beginning) {
  may_expire_ = {from_beginning.begin(), from_beginning.end()};
  for (sweep(io::now()); merger_->is_waiting() && !must_reconnect_ && !io::stop_requested();
       sweep(io::now())) {
    options_.listener.still_opening();
    pollfd wakeup{.fd = descriptor_, .events = POLLIN};
    ::poll(&wakeup, 1, static_cast<int>(kServeInterval.count()));
  }
  OffsetAnswer earliest;
  if (io::now() - measured_at_ >= kBacklogAge &&
      try_offsets(options_.subscription.client(), from_beginning, kEarliest, kRequestTimeoutMillis,
                  earliest) == kNoError) {
    for (Split& split : merger_->edit_splits()) {
      if (skip_expired(split.cursor(), earliest.offsets)) split.restart();
    }
  }
  may_expire_.clear();
}

// Returns whether the cursor has moved.
bool TopicReader::skip_expired(Cursor& cursor, const Offsets& earliest) {
  if (!may_expire_.contains(cursor.partition) || cursor.left() == 0) return false;
  const Offset first = earliest.at(cursor.partition);
  if (first <= cursor.next) return false;
  options_.warn(fmt::format("{}: starting at offset {}, since retention has just removed those before it",
                            describe(cursor.partition), first));
  cursor.next = std::min(first, cursor.end);
  cursor.last.reset();
  return true;
}

Offset TopicReader::left_to_scan() const {
  Offset left = 0;
  for (const Split& split : merger_->splits()) left += split.left_to_scan();
  return left;
}

// A live source reads the clock for every message, because writing the last one may have blocked for any
// length of time, and what was known of the partitions before that must not be trusted after it.
source::Feed::Result TopicReader::next(formats::Message& message, source::SplitId& split) {
  constexpr unsigned kMessagesPerReading = 256;
  if (options_.is_live || ++messages_ % kMessagesPerReading == 0) {
    if (const ProcessingTime now = io::now(); now >= sweep_at_) sweep(now);
  }
  const source::Feed::Result result = merger_->next(message, split);
  if (result == source::Feed::Result::kMessage) return result;
  sweep(io::now());
  const source::Feed::Result retried = merger_->next(message, split);
  // Their logs would otherwise lack the last lines.
  if (retried == source::Feed::Result::kFinished) serve_clients();
  return retried;
}

void TopicReader::sweep(ProcessingTime now) {
  const Monitor::Status status = monitor_->status(now);
  verify_if_interrupted(status);
  if (!position_->has_fixed_ends()) follow(status, now);
  merger_->sweep(status.is_current, now);
  sweep_at_ = now + kSweepInterval;
  if (now < serve_at_) return;
  serve(status, now);
  if (options_.writers != nullptr) follow_writers();
  if (are_ids_due_ && status.is_current) check_ids(status.latest->ends);
  if (merger_->has_gap() &&
      (status.error == kNoError || status.error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION))
    skip_gaps_found();
}

void TopicReader::follow(const Monitor::Status& status, ProcessingTime now) {
  options_.listener.hold_time_until(status.hold_until);
  position_->awaits_producers = status.hold_until > now;
  if (std::exchange(report_, status.latest) == status.latest) return;
  const Offsets& ends = report_->ends;
  add_new_partitions(ends);
  for (Split& split : merger_->edit_splits()) {
    const Partition& partition = split.cursor().partition;
    const bool is_in_older = status.older && status.older->ends.contains(partition);
    split.set_ends(ends.at(partition), is_in_older ? status.older->ends.at(partition) : 0);
  }
  fix_ends(ends, report_->asked_at);
}

// A writer's results are in the topic before its receipt is, but they may not have been fetched yet.
void TopicReader::follow_writers() {
  options_.writers->report(io::now());
  if (!next_limit_) next_limit_ = options_.writers->limit();
  if (!report_for_limit_ && report_ && report_->asked_at >= next_limit_->known_at)
    report_for_limit_ = report_;
  if (!report_for_limit_) return;
  const Offsets& ends = report_for_limit_->ends;
  const auto is_accounted_for = [&](const Split& split) {
    const auto end = ends.find(split.cursor().partition);
    return end == ends.end() || split.accounts_for(end->second);
  };
  if (!std::ranges::all_of(merger_->splits(), is_accounted_for)) return;
  options_.listener.limit_time(std::exchange(next_limit_, std::nullopt)->time);
  report_for_limit_.reset();
}

// A topic cannot be deleted unseen: a fetch fails, which has the client refresh its metadata, or the monitor
// loses sight of the topic. Then each reader fetches its last message again before it goes on.
void TopicReader::verify_if_interrupted(const Monitor::Status& status) {
  const std::uint64_t interruptions = status.interruptions + fetchers_.refreshes();
  const bool outage_begins = !std::exchange(is_outage_, status.is_outage) && status.is_outage;
  if (std::exchange(interruptions_, interruptions) == interruptions && !outage_begins) return;
  are_ids_due_ = true;
  for (Split& split : merger_->edit_splits()) {
    Cursor& cursor = split.cursor();
    if (split.reader().is_verifying() || split.has_gap()) continue;
    if (cursor.last) {
      split.restart();
    } else if (cursor.next > 0) {
      split.reader().doubt();
    } else {
      // It has read nothing, so a new topic is as good as the old one.
      cursor.topic_id.clear();
    }
  }
}

// A topic that was made again needs new clients, since librdkafka ignores leaders with lower epochs.
void TopicReader::check_ids(const Offsets& partitions) {
  are_ids_due_ = false;
  TopicIds ids = ask_for_ids(options_.subscription.client(), partitions);
  for (const auto& [topic, id] : ids) {
    if (ids_.try_emplace(topic, id).first->second != id) must_reconnect_ = true;
  }
  for (Cursor& cursor : position_->cursors) {
    if (cursor.topic_id.empty()) cursor.topic_id = ids[cursor.partition.topic];
  }
}

// If the brokers cannot say what they hold, the gaps stay until they can.
void TopicReader::skip_gaps_found() {
  Subscription::Leaders listed;
  if (options_.subscription.try_list(kRequestTimeoutMillis, listed) != kNoError) return;
  must_reconnect_ = must_reconnect_ || !std::ranges::includes(std::views::keys(listed), partitions_);
  if (must_reconnect_) return;
  Partitions partitions;
  for (const Split& split : merger_->splits()) {
    if (split.has_gap()) partitions.push_back(split.cursor().partition);
  }
  OffsetAnswer earliest;
  OffsetAnswer latest;
  if (try_offsets(client(), partitions, kEarliest, kRequestTimeoutMillis, earliest) != kNoError ||
      try_offsets(client(), partitions, kLatest, kRequestTimeoutMillis, latest) != kNoError) {
    return;
  }
  const Extent extent{std::move(earliest.offsets), std::move(latest.offsets)};
  TopicIds ids = ask_for_ids(options_.subscription.client(), extent.latest);
  for (Split& split : merger_->edit_splits()) {
    Cursor& cursor = split.cursor();
    if (!split.has_gap()) continue;
    if (skip_expired(cursor, extent.earliest)) {
      split.start_over(extent.latest.at(cursor.partition));
    } else if (skip_gap(options_.subscription.client(), extent, *position_, cursor, split.reader().gap(),
                        ids[cursor.partition.topic], options_.listener)) {
      position_->cluster = client().cluster_id();
      split.start_over(extent.latest.at(cursor.partition));
    } else {
      split.restart();
    }
  }
}

void TopicReader::serve_clients() {
  options_.subscription.client().serve();
  fetchers_.serve();
  if (scanning_fetchers_) scanning_fetchers_->serve();
}

void TopicReader::serve(const Monitor::Status& status, ProcessingTime now) {
  serve_at_ = now + kServeInterval;
  serve_clients();
  Client& control = options_.subscription.client();
  outage_.update(status.error, control, now, monitor_->unreachable());

  const bool has_fewer_partitions = status.error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
  if (!is_unknown(status.error) && !is_refusal(status.error)) {
    denied_since_.reset();
  } else if (!denied_since_) {
    denied_since_ = now;
  } else if (now - *denied_since_ > kDeniedForGood) {
    must_reconnect_ = must_reconnect_ || has_fewer_partitions;
    if (has_fewer_partitions) return;
    throw Failure{fmt::format("cannot read {} any more: {}", options_.subscription.topics().description(),
                              control.explain(status.error))};
  }
}

std::string TopicReader::why_behind(source::SplitId split) const {
  const Monitor::Status status = monitor_->status(io::now());
  if (is_unknown(status.error))
    return "the brokers no longer know a topic or a partition that was being read";
  if (status.is_outage) {
    const Partitions unreachable = monitor_->unreachable();
    return "cannot reach " + (unreachable.empty() ? "the brokers" : describe(unreachable));
  }
  if (status.hold_until > io::now())
    return "producers are given time to come back after an outage or a change of leader";
  const auto found =
      std::ranges::find(merger_->splits(), split, [](const Split& each) { return each.cursor().split; });
  return found == merger_->splits().end() ? "" : found->why_behind();
}

}  // namespace ep::kafka

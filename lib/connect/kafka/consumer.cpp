// There are two clients. One fetches; the other asks about partitions and commits, since a broker answers a
// connection's requests in order, and these would wait behind every long fetch.
#include "connect/kafka/consumer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/kafka/group.hpp"
#include "connect/kafka/merger.hpp"
#include "connect/kafka/outage.hpp"
#include "connect/kafka/plan.hpp"
#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSweepEvery = 1ms;
constexpr Duration kTendEvery = 50ms;
// For messages that were stamped just before a --to in the future, and are still on their way.
constexpr Duration kArrivalTime = 1s;
// A broker that has just started may deny a topic for a moment.
constexpr Duration kDeniedForGood = 10s;

// A user's file is often shared with other clients, so these are set aside rather than refused.
const std::array<Property, 5> kOwnSettings{{{"auto.offset.reset", "error"},
                                            {"enable.auto.commit", "false"},
                                            {"enable.auto.offset.store", "false"},
                                            {"enable.partition.eof", "true"},
                                            {"allow.auto.create.topics", "false"}}};

Client::Role fetching_role(Prefetch prefetch) {
  Client::Role role{.defaults = prefetch.properties(), .fixed = {kOwnSettings.begin(), kOwnSettings.end()}};
  // A partition whose queue has room again waits for the fetch that is under way.
  role.defaults.emplace_back("fetch.wait.max.ms", "100");
  role.defaults.emplace_back("check.crcs", "true");
  return role;
}

Client::Role asking_role(const std::optional<std::string>& group) {
  Client::Role role{.fixed = {kOwnSettings.begin(), kOwnSettings.end()}};
  // Messages behind an open transaction are still to come, so such a partition is not read to its end.
  role.fixed.emplace_back("isolation.level", "read_uncommitted");
  // For a client that joins no group, this is only how long a commit waits for the coordinator. Closing the
  // client waits with it.
  role.fixed.emplace_back("session.timeout.ms", "1000");
  role.fixed.emplace_back("max.poll.interval.ms", "300000");  // Unused, but it may not be less.
  if (group) role.fixed.emplace_back("group.id", *group);
  return role;
}

bool is_backwards(Bound from, Bound to) {
  if (to.kind == Bound::Kind::kBeginning) return true;
  return from.kind == Bound::Kind::kTime && to.kind == Bound::Kind::kTime && to.millis < from.millis;
}

class Consumer final : public source::Feed {
 public:
  Consumer(const ConsumerOptions& options, Bound from, std::optional<Bound> to)
      : config_(options.client),
        ignored_(remove_own_settings(config_)),
        choice_(options.partitions.value_or(PartitionChoice{})),
        from_(from),
        to_(to),
        group_name_(options.group),
        wants_headers_(options.wants_headers),
        asker_(config_, asking_role(options.group), warn_),
        asked_(asker_, *options.topic),
        outage_(*options.topic, warn_) {}

  bool is_endless() const override { return !to_; }
  bool is_rereadable() const override { return true; }
  bool commits() const override { return group_name_.has_value(); }
  std::string_view default_name() const override { return asked_.name(); }

  void open(source::FeedListener& listener, StateReader* saved) override {
    listener_ = &listener;
    for (const std::string& note : ignored_) listener.warn(note);
    try {
      start(saved);
    } catch (const Failure&) {
      if (!io::stop_requested()) throw;
    }
  }

  // The clock is read for every message, because writing the last one may have blocked for any length of
  // time, and what was known of the quiet partitions before that must not be trusted after it.
  Result next(formats::Message& message, source::Lane& lane) override {
    if (const ProcessingTime now = io::now(); now >= sweep_at_) sweep(now);
    const Result result = merger_->next(message, lane);
    if (result == Result::kMessage) return result;
    sweep(io::now());
    const Result second = merger_->next(message, lane);
    return second == Result::kFinished && is_endless() ? Result::kNothingYet : second;
  }

  std::span<const int> descriptors() const override { return {&descriptor_, 1}; }
  std::optional<ProcessingTime> deadline() const override { return tend_at_; }

  void save(StateWriter& out) const override { position_.save(out); }

  void commit(StateReader& saved, bool last) override {
    const Offsets offsets = Position::restore(saved).committable();
    if (last) {
      group_->commit_and_wait(offsets);
    } else {
      group_->commit(offsets);
    }
  }

  std::string description() const override {
    return fmt::format("Kafka topic {}, {}", asked_.name(),
                       count_of(static_cast<std::uint64_t>(count_), "partition"));
  }

  std::optional<Progress> progress() const override {
    if (total_ == 0) return std::nullopt;
    Offset left = 0;
    for (const Cursor& cursor : position_.cursors) left += cursor.left();
    return Progress{static_cast<std::uint64_t>(total_ - left), static_cast<std::uint64_t>(total_), false};
  }

 private:
  static std::vector<std::string> remove_own_settings(Config& config) {
    std::vector<std::string> notes;
    for (const auto& [name, value] : kOwnSettings) {
      if (config.remove(name).value_or(value) != value) {
        notes.push_back(name + " is ignored: see ep-kafka(7)");
      }
    }
    if (config.remove("group.id")) notes.emplace_back("group.id is ignored: only --group names a group");
    return notes;
  }

  void start(StateReader* saved) {
    count_ = asked_.count_partitions();
    const std::vector<Partition> partitions = choose_partitions();
    const Prefetch prefetch = Prefetch::shared_among(partitions.size(), config_);
    fetched_.emplace(fetcher_.emplace(config_, fetching_role(prefetch), warn_), asked_.name());
    if (group_name_) group_.emplace(asked_, *group_name_, warn_);

    // The group's offsets come first, or one that is committed meanwhile could lie past the end.
    const Offsets committed = group_ && saved == nullptr ? group_->committed(partitions) : Offsets{};
    const Extent extent = Extent::of(*fetched_, partitions);
    if (saved != nullptr) {
      position_ = Position::restore(*saved);
    } else {
      position_ = plan(*fetched_, extent, committed, from_, to_);
      for (Cursor& cursor : position_.cursors) cursor.lane = listener_->add_lane();
    }
    check_available(asked_, extent, position_, saved != nullptr ? "the checkpoint" : "the group");

    merger_.emplace(PartitionReader::Context{*fetched_, position_, prefetch, wants_headers_, warn_},
                    *listener_);
    for (Cursor& cursor : position_.cursors) {
      if (cursor.finished) continue;
      merger_->add(cursor, extent.latest.contains(cursor.partition) ? extent.latest.at(cursor.partition) : 0);
      if (has_fixed_ends()) total_ += cursor.left();
    }
    add_new_partitions(extent.latest);
    descriptor_ = merger_->descriptor();
    monitor_.emplace(asked_, choice_, count_);
  }

  std::vector<Partition> choose_partitions() const {
    if (choice_.least_count() > count_) {
      throw Failure{fmt::format("topic {} has no partition {}: its last is {}", asked_.name(),
                                choice_.least_count() - 1, count_ - 1)};
    }
    std::vector<Partition> partitions = choice_.among(count_);
    if (partitions.empty()) warn_(fmt::format("this shard has no partition to read: {}", description()));
    return partitions;
  }

  bool has_fixed_ends() const {
    return to_ && (position_.cursors.empty() || position_.cursors.front().end != kUnbounded);
  }

  // A partition that is added later is read from its first message, whatever --from says of the others.
  void add_new_partitions(const Offsets& ends) {
    if (has_fixed_ends() || ends.size() == position_.cursors.size()) return;
    for (const auto& [partition, end] : ends) {
      if (std::ranges::count(position_.cursors, partition, &Cursor::partition) > 0) continue;
      warn_(fmt::format("topic {} has a new partition {}", asked_.name(), partition));
      position_.cursors.push_back({.partition = partition, .lane = listener_->add_lane()});
      fetched_->count_partitions();  // The fetching client has not heard of it yet.
      merger_->add(position_.cursors.back(), end);
    }
  }

  void sweep(ProcessingTime now) {
    const std::shared_ptr<const Monitor::Report> report = monitor_->fresh_report(now);
    if (report) follow(*report);
    merger_->sweep(report.get(), now);
    sweep_at_ = now + kSweepEvery;
    if (now >= tend_at_) tend(now);
  }

  void follow(const Monitor::Report& report) {
    add_new_partitions(report.ends);
    if (!to_ || has_fixed_ends()) return;
    if (report.asked_at.time_since_epoch() < std::chrono::milliseconds{position_.until} + kArrivalTime) {
      return;
    }
    for (Cursor& cursor : position_.cursors) {
      cursor.end = std::max(report.ends.at(cursor.partition), cursor.next);
    }
  }

  void tend(ProcessingTime now) {
    tend_at_ = now + kTendEvery;
    asker_.serve();
    fetcher_->serve();
    const Error error = monitor_->error();
    outage_.update(error, asker_, now);
    if (error != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !is_refusal(error)) {
      denied_since_.reset();
    } else if (!denied_since_) {
      denied_since_ = now;
    } else if (now - *denied_since_ > kDeniedForGood) {
      throw Failure{fmt::format("cannot read topic {} any more: {}", asked_.name(), asker_.explain(error))};
    }
  }

  source::FeedListener* listener_ = nullptr;
  Warn warn_ = [this](std::string_view message) { listener_->warn(message); };
  Config config_;
  std::vector<std::string> ignored_;
  PartitionChoice choice_;
  Bound from_;
  std::optional<Bound> to_;
  std::optional<std::string> group_name_;
  bool wants_headers_;

  Client asker_;
  Topic asked_;
  std::optional<Client> fetcher_;
  std::optional<Topic> fetched_;
  std::optional<Group> group_;
  Position position_;
  std::optional<Merger> merger_;
  std::optional<Monitor> monitor_;
  OutageNotice outage_;

  Partition count_ = 0;
  Offset total_ = 0;  // To be read by this run, if that is known.
  int descriptor_ = -1;
  ProcessingTime sweep_at_;
  ProcessingTime tend_at_;
  std::optional<ProcessingTime> denied_since_;
};

}  // namespace

std::unique_ptr<source::Feed> make_consumer(const ConsumerOptions& options, calendar::Zone zone) {
  if (!options.topic) throw UsageError{"Kafka needs --topic TOPIC; --describe lists the topics"};
  check_topic_name(*options.topic);
  if (options.group && options.group->empty()) throw UsageError{"--group: the name is empty"};
  const ProcessingTime now = io::now();
  const Bound from = parse_bound("--from", options.from.value_or("beginning"), zone, now);
  std::optional<Bound> to;
  if (options.to) to = parse_bound("--to", *options.to, zone, now);
  if (to && is_backwards(from, *to)) throw UsageError{"--to must come after --from"};
  return std::make_unique<Consumer>(options, from, to);
}

std::string describe_topics(const ClientOptions& options, const Warn& warn) {
  Client client{Config{options}, {}, warn};
  const std::map<std::string, Partition> topics = list_topics(client);
  std::size_t width = 0;
  for (const auto& topic : topics) width = std::max(width, topic.first.size());
  std::string report;
  for (const auto& [name, partitions] : topics) {
    report += fmt::format("{:<{}}  {}\n", printable(name), width,
                          count_of(static_cast<std::uint64_t>(partitions), "partition"));
  }
  return report;
}

}  // namespace ep::kafka

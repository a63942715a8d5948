#include "connect/kafka/consumer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "connect/kafka/commit_notes.hpp"
#include "connect/kafka/open_transactions.hpp"
#include "connect/kafka/topic_reader.hpp"
#include "core/base/error.hpp"

namespace ep::kafka {
namespace {

bool is_backwards(const Bound& from, const Bound& to) {
  if (to.kind == Bound::Kind::kBeginning) return true;
  const auto is_before_start = [&](const auto& entry) {
    return entry.second < from.offset_for(entry.first).value_or(0);
  };
  if (std::ranges::any_of(to.offsets, is_before_start)) return true;
  return from.kind == Bound::Kind::kTime && to.kind == Bound::Kind::kTime && to.millis < from.millis;
}

bool is_still_to_come(const Bound& to) {
  return to.kind == Bound::Kind::kTime &&
         std::chrono::milliseconds{to.millis} + kArrivalTime > io::now().time_since_epoch();
}

class Consumer final : public source::Feed {
 public:
  Consumer(const ConsumerOptions& options, const Bound& from, const std::optional<Bound>& to,
           const source::EventMaker* maker)
      : config_(options.client),
        ignored_(remove_reserved_settings(config_)),
        from_(from),
        to_(to),
        is_live_(!to || is_still_to_come(*to)),
        lateness_(options.lateness.kind == source::Lateness::Kind::kDuration && is_live_
                      ? options.lateness.duration
                      : source::kLiveLateness),
        group_name_(options.group),
        max_writer_lag_(maker != nullptr ? options.max_writer_lag : Duration{}),
        reads_headers_(options.reads_headers),
        payload_only_(options.payload_only),
        maker_(maker),
        client_(config_, control_role(options.group), warn_),
        subscription_(client_, *options.topic, options.partitions.value_or(PartitionChoice{})) {
    // A finite read with a lateness has been told how far to trust its order.
    using Kind = source::Lateness::Kind;
    const Kind lateness = options.lateness.kind;
    if (maker != nullptr && (is_live_ ? lateness != Kind::kAll : lateness == Kind::kUnsaid))
      times_.emplace(*maker);
  }

  void omit_envelopes() override { payload_only_ = true; }
  bool is_endless() const override { return is_live_; }
  bool is_rereadable() const override { return true; }
  bool commits() const override { return group_name_.has_value(); }
  std::string cluster() const override { return std::string{config_.find("bootstrap.servers")}; }

  // One topic may move time on while the results of another pipeline are on their way to a second.
  Duration least_lateness() const override {
    const TopicChoice& topics = subscription_.topics();
    return topics.has_pattern() || topics.names().size() > 1 ? 2 * source::kLiveLateness
                                                             : source::kLiveLateness;
  }

  std::optional<End> end() const override {
    if (!to_) return std::nullopt;
    if (to_->kind == Bound::Kind::kTime)
      return End{.time = EventTime{std::chrono::milliseconds{to_->millis}}};
    return End{.is_offset = to_->kind == Bound::Kind::kOffsets};
  }

  std::string read_cluster_id(source::FeedListener& listener) override {
    listener_ = &listener;
    unless_stopped([&] { subscription_.check(); });
    const std::string id = client_.cluster_id();
    return id.empty() ? cluster() : id;
  }

  std::vector<std::string> topics() const override {
    std::vector<std::string> topics;
    for (const std::string& topic : subscription_.topics().arguments())
      topics.push_back(qualified_topic(client_.cluster_id(), topic));
    return topics;
  }

  std::set<std::string> read_claims(source::FeedListener& listener) override {
    listener_ = &listener;
    std::set<std::string> claims;
    unless_stopped([&] {
      for (const auto& entry : Group{client_, *group_name_, warn_}.committed(subscription_.list()))
        claims.insert(claim_of(entry.second));
    });
    return claims;
  }
  void wait_for_all() override { waits_for_all_ = true; }
  void renew_end() override { renews_end_ = true; }

  void open(source::FeedListener& listener, StateReader* saved) override {
    listener_ = &listener;
    for (const std::string& note : ignored_) listener.warn(note);
    unless_stopped([&] { start(saved); });
  }

  Result next(formats::Message& message, source::SplitId& split) override {
    if (reader_->must_reconnect()) [[unlikely]] {
      reader_->settle_position();
      connect(subscription_.list());
      reader_->start(position_);
    }
    message.is_forwarded = !payload_only_;
    const Result result = reader_->next(message, split);
    return result == Result::kFinished && !to_ ? Result::kNothingYet : result;
  }

  std::span<const int> descriptors() const override { return {&reader_->descriptor(), 1}; }
  std::optional<ProcessingTime> deadline() const override { return reader_->deadline(); }

  void save(StateWriter& out) const override {
    if (reader_) reader_->settle_position();
    position_.save(out);
  }

  std::string offsets_for_sink(std::string_view claim) const override {
    if (!group_) return {};
    reader_->settle_position();
    return GroupOffsets{position_.cluster, *group_name_, commits_at(position_, claim)}.encode();
  }

  void commit(StateReader& saved, std::string_view claim, bool last) override {
    const Commits commits = commits_at(Position::restore(saved), claim);
    if (last) {
      group_->commit_and_wait(commits);
    } else {
      group_->commit(commits);
    }
  }

  std::string description() const override {
    return fmt::format("Kafka {}, {}", subscription_.topics().description(), count_of(count_, "partition"));
  }

  std::string name_of(source::SplitId split) const override {
    const auto found = std::ranges::find(position_.cursors, split, &Cursor::split);
    return found == position_.cursors.end() ? description() : describe(found->partition);
  }

  std::string why_behind(source::SplitId split) const override { return reader_->why_behind(split); }

  std::optional<Progress> progress() const override {
    if (total_ == 0) return std::nullopt;
    const Offset left = std::min(is_scanning_ ? reader_->left_to_scan() : position_.left(), total_);
    return Progress{static_cast<std::uint64_t>(total_ - left), static_cast<std::uint64_t>(total_), false};
  }

  void measure_lag(const LagVisitor& visit) const override {
    for (const Cursor& cursor : position_.cursors) {
      const auto end = reader_->ends().find(cursor.partition);
      if (end == reader_->ends().end()) continue;
      visit(cursor.partition.topic, cursor.partition.number,
            std::clamp<Offset>(end->second - cursor.next, 0, cursor.left()));
    }
  }

 private:
  // Brokers refuse an offset for a partition that went with its topic.
  Commits commits_at(const Position& position, std::string_view claim) const {
    Commits commits = commits_of(position, claim, subscription_.digest());
    std::erase_if(
        commits, [&](const auto& entry) { return entry.second.offset == 0 && !reader_->reads(entry.first); });
    return commits;
  }

  void start(StateReader* saved) {
    const ProcessingTime began = io::now();
    count_ = subscription_.check();
    refuse_unknown_partition("--from", from_);
    if (to_) refuse_unknown_partition("--to", *to_);
    Partitions partitions = subscription_.list();
    if (partitions.empty()) warn_("this shard has no partition to read: " + description());
    if (group_name_) group_.emplace(client_, *group_name_, warn_);
    watch_writers();

    // The group's offsets come first, or one that is committed meanwhile could lie past the end.
    Commits committed = group_ && saved == nullptr ? group_->committed(partitions) : Commits{};
    add_new_partitions(committed, partitions, subscription_.digest());
    if (saved != nullptr) restore(*saved);
    if (!is_live_ && saved != nullptr && renews_end_) await_producers(partitions);
    const Offsets written =
        !is_live_ && (saved == nullptr || renews_end_) ? wanted_ends(partitions) : Offsets{};
    connect(partitions);
    const Extent extent = settled_extent(written);
    const std::size_t known = position_.cursors.size();
    if (saved == nullptr) {
      position_ = plan(reader_->client(), extent, offsets_of(committed), from_, to_);
      adopt_notes(position_, committed);
    } else if (renews_end_) {
      extend(position_, extent, to_);
    }
    for (std::size_t i = known; i < position_.cursors.size(); ++i)
      position_.cursors[i].split = listener_->add_split();
    // How long an outage has lasted is not known if it began before this run.
    const bool met_outage = client_.connection_failures() > 0 && io::now() - began > kBacklogAge;
    // Nor did anything see one that ended before it, but that has changed the leaders.
    const bool missed_outage = is_live_ && saved != nullptr && position_.leader_epochs < extent.leader_epochs;
    if (is_live_ || saved == nullptr || renews_end_) position_.leader_epochs = extent.leader_epochs;
    position_.awaits_producers = position_.awaits_producers || met_outage || missed_outage;
    reader_->start(position_);
    if (maker_ != nullptr && !written.empty()) {
      source::TimeScanner times{*maker_};
      report_hidden(config_, position_, written, times, *listener_);
    }
    if (maker_ != nullptr && to_ && to_->kind == Bound::Kind::kOffsets) {
      source::TimeScanner times{*maker_};
      report_left_out(config_, position_, extent.latest, times, *listener_);
    }
    if (maker_ != nullptr && maker_->options().time && group_ && !is_live_ &&
        to_->kind == Bound::Kind::kTime) {
      source::TimeScanner times{*maker_};
      report_too_new(config_, client_, position_, extent.latest, times, *listener_);
    }

    std::erase_if(partitions, [&](const Partition& partition) {
      return saved != nullptr || committed.contains(partition) || from_.offset_for(partition.number);
    });
    if (times_) scan_backlog(partitions);
    total_ = position_.has_fixed_ends() ? position_.left() : 0;
  }

  void restore(StateReader& saved) {
    position_ = Position::restore(saved);
    for (Cursor& cursor : position_.cursors) {
      if (cursor.partition.topic.empty()) cursor.partition.topic = subscription_.topics().arguments().front();
    }
  }

  // A finite run cannot hold time back for a while, as a live one does after an outage. So it starts later.
  void await_producers(const Partitions& partitions) {
    if (ask_for_offsets(client_, partitions, kLatest).leader_epochs <= position_.leader_epochs) return;
    warn_(fmt::format("leaders have changed since the last run, so producers get {} to come back",
                      format_duration(kLongestReconnect)));
    // The position stays as it was, so that the next run waits too.
    if (io::is_stopped_within(kLongestReconnect)) throw Failure{"interrupted"};
  }

  // This comes before the topics are measured, so that all which the first limit covers is in the backlog.
  void watch_writers() {
    writers_.emplace(subscription_, is_live_, max_writer_lag_, warn_);
    listener_->limit_time(writers_->limit().time);
    const bool ends_earlier = !is_live_ && to_->kind == Bound::Kind::kTime;
    writers_->report(ends_earlier ? ProcessingTime{std::chrono::milliseconds{to_->millis}} : io::now());
  }

  // For a finite read, open transactions included.
  Offsets wanted_ends(const Partitions& partitions) {
    Offsets ends = offsets(client_, partitions, kLatest);
    for (auto& [partition, end] : ends) end = std::min(end, to_->offset_for(partition.number).value_or(end));
    return ends;
  }

  // All partitions end at the same moment, that of `written`, as far as transactions allow.
  Extent settled_extent(const Offsets& written) {
    const Offsets readable = await_transactions(reader_->client(), written, waits_for_all_, warn_);
    reader_->note_readable(readable);
    Extent extent = reader_->extent();
    for (const auto& [partition, end] : readable) {
      if (!to_->offset_for(partition.number))
        extent.latest[partition] = std::max(end, extent.earliest.at(partition));
    }
    return extent;
  }

  void refuse_unknown_partition(std::string_view flag, const Bound& bound) const {
    if (bound.offsets.empty() || std::cmp_less(bound.offsets.rbegin()->first, count_)) return;
    throw Failure{fmt::format("{}: there is no partition {} in {}", flag, bound.offsets.rbegin()->first,
                              description())};
  }

  void connect(const Partitions& partitions) {
    reader_.reset();
    reader_ = std::make_unique<TopicReader>(
        TopicReader::Options{config_, subscription_, *listener_, warn_, is_live_,
                             reads_headers_ || !payload_only_, times_ ? &*times_ : nullptr, lateness_,
                             is_live_ ? &*writers_ : nullptr},
        partitions);
  }

  void scan_backlog(const Partitions& from_beginning) {
    is_scanning_ = true;
    total_ = reader_->left_to_scan();
    reader_->scan_backlog(from_beginning);
    is_scanning_ = false;
  }

  source::FeedListener* listener_ = nullptr;
  Warn warn_ = [this](std::string_view message) { listener_->warn(message); };
  Config config_;
  std::vector<std::string> ignored_;
  Bound from_;
  std::optional<Bound> to_;
  bool is_live_;
  Duration lateness_;
  std::optional<std::string> group_name_;
  std::optional<Duration> max_writer_lag_;
  bool waits_for_all_ = false;
  bool renews_end_ = false;
  bool reads_headers_;
  bool payload_only_;
  const source::EventMaker* maker_;
  std::optional<source::TimeScanner> times_;

  Client client_;
  Subscription subscription_;
  std::optional<Group> group_;
  std::optional<WriterWatch> writers_;
  Position position_;
  std::unique_ptr<TopicReader> reader_;

  std::size_t count_ = 0;  // Of all the partitions of the topics, at the start.
  bool is_scanning_ = false;
  Offset total_ = 0;  // To be scanned or read by this run, if that is known.
};

}  // namespace

std::unique_ptr<source::Feed> make_consumer(const ConsumerOptions& options, calendar::Zone zone,
                                            const source::EventMaker* maker) {
  if (!options.topic) throw UsageError{"Kafka needs --topic TOPIC; --describe lists the topics"};
  if (options.group && options.group->empty()) throw UsageError{"--group: the name is empty"};
  const ProcessingTime now = io::now();
  const Bound from = parse_bound("--from", options.from.value_or("beginning"), zone, now);
  std::optional<Bound> to;
  if (options.to) to = parse_bound("--to", *options.to, zone, now);
  if (to && to->kind == Bound::Kind::kLast) throw UsageError{"--to: last:N is only for --from"};
  if (to && is_backwards(from, *to)) throw UsageError{"--to must come after --from"};
  return std::make_unique<Consumer>(options, from, to, maker);
}

std::string describe_topics(const ClientOptions& options, const Warn& warn) {
  Client client{Config{options}, {}, warn};
  const std::map<std::string, std::int32_t> topics = list_topics(client);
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

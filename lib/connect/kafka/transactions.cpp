#include "connect/kafka/transactions.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::kafka {
namespace {

// A broker creates its log of transactions at their first use, which takes a while.
constexpr std::chrono::seconds kTimeToBegin{20};
// After so many failures in a row, the source commits its offsets itself until kRenewal has passed.
constexpr int kMostOffsetFailures = 2;
constexpr std::chrono::milliseconds kBetweenReports{500};

using ErrorHandle = std::unique_ptr<rd_kafka_error_t, Destroy<rd_kafka_error_destroy>>;
using GroupHandle =
    std::unique_ptr<rd_kafka_consumer_group_metadata_t, Destroy<rd_kafka_consumer_group_metadata_destroy>>;

// These two cannot be helped by trying again.
struct Fenced : Failure {
  using Failure::Failure;
};
struct Unanswered : Failure {
  using Failure::Failure;
};

// If the group's coordinator leaves the cluster, as in a rolling restart, the library may never return from
// this call, whatever its time-out (librdkafka issues 5456 and 5511). So it runs on a thread that can be left
// behind, and that keeps the producer alive. The next producer fences this one.
rd_kafka_error_t* send_offsets(const std::shared_ptr<Sender>& sender, const std::string& group_name,
                               const Commits& commits, int timeout_ms) {
  constexpr std::chrono::seconds kStuckAfter{10};
  std::packaged_task<ErrorHandle()> task{[=] {
    const OffsetList list = list_of(commits);
    const GroupHandle group{rd_kafka_consumer_group_metadata_new(group_name.c_str())};
    return ErrorHandle{
        rd_kafka_send_offsets_to_transaction(sender->client().get(), list.get(), group.get(), timeout_ms)};
  }};
  std::future<ErrorHandle> result = task.get_future();
  std::thread thread{std::move(task)};
  if (result.wait_for(kStuckAfter) == std::future_status::timeout) {
    thread.detach();
    throw Failure{"cannot commit a transaction: the coordinator of its group does not answer"};
  }
  thread.join();
  return result.get().release();
}

}  // namespace

Transactions::Transactions(const Sender::Options& options, Outbox& outbox, std::string id, std::uint64_t run)
    : options_(options),
      outbox_(outbox),
      id_(std::move(id)),
      run_(run),
      outage_("the transaction coordinator", options.warn) {}

// The first transaction has only a receipt. It fences other copies, and shows that the account may do all
// that is needed before any result depends on it.
void Transactions::begin(bool is_id_ours, Mark known) {
  try {
    retry([&] {
      find_place(is_id_ours, known);
      open_transaction();
      commit(outbox_.delivered());
    });
  } catch (const Fenced&) {
    throw;
  } catch (const Failure& failure) {
    if (io::stop_requested()) throw;
    throw Failure{fmt::format(
        "{}\n  Exactly once needs brokers with transactions, and an account that may write transactional id "
        "{}, and read the group of that name and topic {}. Otherwise give --delivery at-least-once.",
        failure.what(), printable(id_), options_.topic)};
  }
  has_begun_ = true;
}

void Transactions::find_place(bool is_id_ours, Mark known) {
  const std::optional<Receipt> receipt = connect();
  cluster_ = sender_->client().cluster_id();
  if (topics_) begin_progress(receipt);
  if (receipt && outbox_.contains(receipt->mark)) return outbox_.set_delivered(receipt->mark);
  if (receipt && is_id_ours) {
    throw Fenced{fmt::format(
        "fenced: another copy of this pipeline has written to topic {} since this checkpoint, so its results "
        "would be repeated. Use that copy's checkpoint directory, or an empty one to start afresh. To go on "
        "from here all the same, give -X transactional.id=NAME in the place of {}",
        options_.topic, printable(id_))};
  }
  // Brokers forget a group's offsets after a week, and a new id has none.
  if (known.messages > outbox_.delivered().messages) outbox_.set_delivered(known);
  if (outbox_.has_undelivered()) {
    options_.warn(
        "warning: the brokers have no receipt for the last transaction, so its messages may be repeated");
  }
}

// Until this run has a watermark, that of the last one stands.
void Transactions::begin_progress(const std::optional<Receipt>& last) {
  progress_ = {.watermark = last && last->progress ? last->progress->watermark : kBeginningOfTime};
  const std::string prefix = qualified_topic(cluster_, "");
  for (const std::string& topic : *topics_) {
    if (topic.starts_with(prefix)) progress_->inputs.push_back(topic.substr(prefix.size()));
  }
}

bool Transactions::deliver(Mark end, std::string_view offsets, EventTime watermark) {
  const GroupOffsets decoded = offsets.empty() ? GroupOffsets{} : GroupOffsets::decode(offsets);
  if (io::now() - offsets_tried_at_ > kRenewal) {
    offsets_.clear();
    offset_failures_ = 0;
  }
  const bool are_current = !offsets.empty() && offsets == offsets_;
  bool has_offsets = are_current && end == outbox_.delivered();
  if (!has_offsets) {
    retry([&] {
      has_offsets =
          !decoded.commits.empty() && decoded.cluster == cluster_ && offset_failures_ < kMostOffsetFailures;
      if (!has_offsets && end == outbox_.delivered()) return;
      if (!sender_) reconnect();
      // Brokers refuse the source's own commit to a group that others have joined, but would take this one.
      has_offsets = has_offsets && !may_have_members(sender_->client(), decoded.group);
      send(end, has_offsets ? &decoded : nullptr, watermark);
    });
  }
  offsets_ = has_offsets ? offsets : "";
  if (has_offsets) offset_failures_ = 0;
  if (progress_ && io::now() - progress_->reported_at > kBetweenReports) renew_receipt(watermark);
  return has_offsets;
}

void Transactions::release_readers() {
  if (progress_) renew_receipt(kEndOfTime);
}

// No result depends on it, so it does not delay a stop.
void Transactions::renew_receipt(EventTime watermark) {
  if (io::stop_requested()) return;
  unless_stopped([&] {
    retry([&] {
      if (!sender_) reconnect();
      open_transaction();
      commit(outbox_.delivered(), nullptr, watermark);
    });
  });
}

void Transactions::serve() {
  try {
    if (sender_) sender_->serve();
  } catch (const Failure&) {
    sender_.reset();  // The next delivery finds out whether that matters.
  }
}

// A broker fences a producer whose transaction has timed out just as it does one that was replaced, so only
// the receipt can tell. If this has needlessly fenced the new owner, that one comes back in the same way.
void Transactions::reconnect() {
  const std::optional<Receipt> receipt = connect();
  if (!receipt) return;
  if (receipt->owner != run_) {
    throw Fenced{fmt::format(
        "fenced: another copy of this pipeline has taken over transactional id {}. (If both are meant to "
        "run, give each its own -X transactional.id=NAME.)",
        printable(id_))};
  }
  outbox_.set_delivered(receipt->mark);
}

std::optional<Receipt> Transactions::connect() {
  opened_at_.reset();
  sender_ = std::make_shared<Sender>(options_, id_);
  call("start transactions",
       [&](int timeout_ms) { return rd_kafka_init_transactions(sender_->client().get(), timeout_ms); });
  return read_receipt();
}

std::optional<Receipt> Transactions::read_receipt() const {
  // At this level, the broker does not answer until it has applied the transaction that just ended.
  Client client{
      options_.config,
      {.fixed = {{"group.id", id_}, {"enable.auto.commit", "false"}, {"isolation.level", "read_committed"}}},
      options_.warn};
  return Receipt::parse(Group{client, id_, options_.warn}.metadata({options_.topic, 0}));
}

// A large batch is split, so that no transaction comes near its time-out.
void Transactions::send(Mark end, const GroupOffsets* offsets, EventTime watermark) {
  const std::chrono::milliseconds longest_open{transaction_millis(options_.config) / 4};
  const auto send_one = [&](const OutgoingMessage& message) {
    if (!opened_at_) open_transaction();
    if (!sender_->send(message)) throw Failure{"a saved message is too large: raise -X message.max.bytes"};
  };
  if (outbox_.delivered() == end) {
    if (offsets == nullptr) return;
    open_transaction();
    return commit(end, offsets, watermark);
  }
  outbox_.read(end, send_one, [&](Mark mark) {
    if (mark == end) return commit(end, offsets, watermark);
    if (io::now() - *opened_at_ > longest_open) commit(mark);
  });
}

void Transactions::open_transaction() {
  call("begin a transaction",
       [&](int /*timeout_ms*/) { return rd_kafka_begin_transaction(sender_->client().get()); });
  opened_at_ = io::now();
}

void Transactions::commit(Mark mark, const GroupOffsets* offsets, EventTime watermark) {
  rd_kafka_t* const producer = sender_->client().get();
  sender_->drain();
  Receipt receipt{mark, run_, progress_};
  if (receipt.progress) {
    raise_to(receipt.progress->watermark, watermark);
    receipt.progress->reported_at = io::now();
  }
  const bool is_left_out =
      receipt.progress && receipt.progress->watermark == kBeginningOfTime && !expects_watermark();
  const std::string text = is_left_out ? Receipt{mark, run_}.text() : receipt.text();
  const Commits commits{{{options_.topic, 0}, {static_cast<Offset>(mark.messages), text}}};
  call("commit a transaction",
       [&](int timeout_ms) { return send_offsets(sender_, id_, commits, timeout_ms); });
  if (offsets != nullptr) add_offsets(*offsets);
  call("commit a transaction",
       [&](int timeout_ms) { return rd_kafka_commit_transaction(producer, timeout_ms); });
  opened_at_.reset();
  outbox_.set_delivered(mark);
  progress_ = std::move(receipt.progress);
}

// The events of a topic all have times, and those of a file may have none.
bool Transactions::expects_watermark() const {
  return has_timed_results_ || (!topics_->empty() && io::now() - started_at_ < kTimeToFirstWatermark);
}

// The account may lack a permission, or the source's topic may be gone. Neither may hold the results back.
void Transactions::add_offsets(const GroupOffsets& offsets) {
  offsets_tried_at_ = io::now();
  try {
    call(
        fmt::format("commit the offsets of group {} with the results", excerpt(offsets.group)),
        [&](int timeout_ms) { return send_offsets(sender_, offsets.group, offsets.commits, timeout_ms); },
        kTimeToBegin);
  } catch (const Failure& failure) {
    if (++offset_failures_ == kMostOffsetFailures) {
      options_.warn(fmt::format("warning: {}. So a run without these checkpoints may repeat the last results",
                                failure.what()));
    }
    throw Failure{failure.what()};  // Even if it was Unanswered, another attempt follows.
  }
}

// Calling one of the library's functions again after a time-out resumes it.
void Transactions::call(std::string_view goal, const Call& function, std::optional<Duration> timeout) {
  if (!has_begun_) timeout = kTimeToBegin;
  constexpr int kTimeoutMillis = 1000;
  Client& client = sender_->client();
  const ProcessingTime began = io::now();
  while (const ErrorHandle error{function(kTimeoutMillis)}) {
    const Error code = rd_kafka_error_code(error.get());
    if (rd_kafka_error_is_retriable(error.get()) == 0) {
      // Messages are acknowledged before any of these calls, so it is an offset that was refused.
      if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        throw Failure{fmt::format("cannot {}: the account lacks the permission Read on the topic", goal)};
      }
      const std::string cause =
          is_refusal(code) ? client.explain(code) : client.redact(rd_kafka_error_string(error.get()));
      throw Failure{fmt::format("cannot {}: {}", goal, cause)};
    }
    client.serve(std::chrono::milliseconds{10});
    const Duration waited = io::now() - began;
    if ((timeout && waited > *timeout) || (io::stop_requested() && waited > kDeliveryPatienceAfterStop)) {
      throw Unanswered{fmt::format("cannot {}: {}", goal, client.explain(code))};
    }
    if (has_begun_) outage_.update(code, client, io::now());
  }
  outage_.update(kNoError, client, io::now());
}

// Every failure is met with a new producer, which waits until the brokers are back. So one that keeps coming
// has another cause than an outage.
void Transactions::retry(const std::function<void()>& attempt) {
  constexpr int kMaxAttempts = 4;
  constexpr std::chrono::milliseconds kBetweenAttempts{100};
  for (int attempts = 1;; ++attempts) {
    const Mark before = outbox_.delivered();
    try {
      return attempt();
    } catch (const Fenced&) {
      throw;
    } catch (const Unanswered&) {
      throw;
    } catch (const Failure&) {
      sender_.reset();
      if (outbox_.delivered() != before) attempts = 1;
      if (attempts == kMaxAttempts || io::stop_requested()) throw;
      std::this_thread::sleep_for(attempts * kBetweenAttempts);
    }
  }
}

}  // namespace ep::kafka

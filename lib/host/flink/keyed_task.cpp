// One task of a keyed tool. It stands where KeyedRunner does in a local run, and drives the same partition.
// The difference is that arrivals come from several channels, so their order is settled only when the
// watermark has passed them.
#include <algorithm>
#include <array>

#include "core/engine/keyed_runner.hpp"
#include "host/flink/stage_task.hpp"

namespace ep::flink {
namespace {

using Phase = Position::Phase;

struct WaitingArrival {
  EventTime time;
  std::uint64_t sequence = 0;  // Keeps the order of a channel among equal origins.
  std::string bytes;           // The input's number and the origin, then the key, then the payload.
  std::uint32_t origin_size = 0;
  std::uint32_t key_size = 0;
  std::uint32_t hash = 0;

  std::string_view origin() const { return std::string_view{bytes}.substr(0, origin_size); }
  HashedKey key() const { return {std::string_view{bytes}.substr(origin_size, key_size), hash}; }
  std::string_view payload() const { return std::string_view{bytes}.substr(origin_size + key_size); }

  bool operator>(const WaitingArrival& other) const {
    if (time != other.time) return time > other.time;
    const int order = origin().compare(other.origin());
    return order != 0 ? order > 0 : sequence > other.sequence;
  }
};

class KeyedTask final : public StageTask {
 public:
  explicit KeyedTask(Chain& chain)
      : StageTask(chain),
        runner_(dynamic_cast<KeyedRunner&>(*chain.head().job.op)),
        partition_(runner_.first_partition()),
        out_(chain.out()),
        gate_(chain.info_for(chain.head())) {
    const StreamInfo info = chain.info_for(chain.head());
    runner_.logic().on_start(info);
    needs_ = runner_.logic().needs();
    runner_.logic().warn_at_start(info, out_);
  }

  void open() override {
    for (std::size_t input = 0; input < inputs().size(); ++input) {
      gate_.on_watermark({inputs()[input].watermark(), input});
      note_idle({inputs()[input].idle_time(), input});
    }
    for (std::size_t input = 0; input < inputs().size(); ++input) {
      if (inputs()[input].ending() == Ending::kComplete) gate_.on_complete(input);
    }
    partition_.finish_restoring(gate_.progress(), false);
  }

 private:
  void on_event(std::size_t input, std::string_view origin, StateReader& record) override {
    Arrival arrival = Arrival::restore(record);
    const EventTime watermark = gate_.progress_of(input);
    std::string with_event;
    if (arrival.time && has_passed(watermark, *arrival.time)) [[unlikely]] {
      StateReader saved{arrival.event};
      const Event event = saved.at_end() ? Event{.object = "{}", .time = arrival.time} : read_event(saved);
      const bool is_refused = !needs_.takes_late && arrival.key;
      if (arrival.reports_late &&
          (is_refused || has_passed(watermark, arrival.late_after.value_or(kEndOfTime)))) {
        chain().origin().clear();
        out_.late(event, watermark - *arrival.time);
      }
      if (is_refused || !arrival.key) return;
      arrival.payload = with_event = payload_of_late_event(event, arrival.payload);
    }
    if (!arrival.key) return;

    const MemoryAccount::Scope charged{&runner_.memory()};
    const EventTime time = std::max(arrival.time.value_or(kFirstTime), watermark);
    if (arrival.time) {
      const std::array<char, 2> number{static_cast<char>(input >> 8), static_cast<char>(input)};
      hold(time, {number.data(), number.size()}, origin, HashedKey{*arrival.key}, arrival.payload);
    } else {
      partition_.handle_now({time, next_sequence()}, HashedKey{*arrival.key}, arrival.payload);
    }
    if (runner_.memory().is_exceeded()) runner_.fail_for_size();
  }

  void hold(EventTime time, std::string_view input, std::string_view origin, const HashedKey& key,
            std::string_view payload) {
    WaitingArrival& arrival =
        waiting_.emplace_back(WaitingArrival{.time = time, .sequence = next_sequence()});
    arrival.bytes.reserve(input.size() + origin.size() + key.bytes.size() + payload.size());
    arrival.bytes.append(input).append(origin).append(key.bytes).append(payload);
    arrival.origin_size = static_cast<std::uint32_t>(input.size() + origin.size());
    arrival.key_size = static_cast<std::uint32_t>(key.bytes.size());
    arrival.hash = key.hash;
    std::ranges::push_heap(waiting_, std::greater<>{});
  }

  void on_watermark(Mark mark) override {
    gate_.on_watermark(mark);
    advance();
  }

  void note_idle(Mark mark) {
    if (needs_.idle == Needs::Idle::kAsWatermark) gate_.on_watermark(mark);
    if (needs_.idle == Needs::Idle::kPassedOn) gate_.on_idle(mark);
  }

  void on_idle(Mark mark) override {
    note_idle(mark);
    advance();
  }

  void on_input_end(std::size_t input, Ending ending) override {
    if (ending != Ending::kComplete) return;
    gate_.on_complete(input);
    advance();
  }

  void advance() {
    const EventTime watermark = gate_.watermark();
    take_steps({.until = {gate_.progress()}, .progress = gate_.progress()});
    const KeyedLogic& logic = runner_.logic();
    if (watermark > kBeginningOfTime) out_.watermark(logic.output_watermark(watermark));
    // An idle record would tell the next tool not to wait for what is held here. Another will come.
    if (gate_.progress() > watermark && logic.output_watermark(kEndOfTime) == kEndOfTime)
      out_.idle(gate_.progress());
  }

  void on_end(Ending ending) override {
    EventTime newest = kBeginningOfTime;
    for (const Channels& input : inputs()) raise_to(newest, input.newest());
    const auto finish = [&](Position until, Finality finality) {
      Advance advance{.finality = finality};
      if (newest > kBeginningOfTime) advance.newest_event_time = newest;
      run(advance);  // This tells the partition how far the steps that follow can be trusted.
      advance.until = until;
      take_steps(advance);
    };
    const bool is_complete = ending == Ending::kComplete;
    if (is_complete) finish({std::max(newest, gate_.progress()), Phase::kTimers}, Finality::kFinal);
    finish(kAfterEverything, is_complete ? Finality::kUndecided : Finality::kInterrupted);
    out_.watermark(is_complete ? std::max({gate_.watermark(), newest, partition_.newest_result()})
                               : gate_.watermark());
  }

  // In rounds, so that the results of a large advance are not all held at once.
  void take_steps(const Advance& advance) {
    constexpr std::size_t kArrivalsPerRound = 1024;
    while (!waiting_.empty() && Position{waiting_.front().time} < advance.until) {
      if (handled_.size() >= kArrivalsPerRound && handled_.back().time < waiting_.front().time)
        run({{waiting_.front().time}, advance.finality, {}, {}, kBeginningOfTime, advance.newest_event_time});
      const MemoryAccount::Scope charged{&runner_.memory()};
      std::ranges::pop_heap(waiting_, std::greater<>{});
      WaitingArrival& arrival = handled_.emplace_back(std::move(waiting_.back()));
      waiting_.pop_back();
      arrival.sequence = next_sequence();
      partition_.handle_now({arrival.time, arrival.sequence}, arrival.key(), arrival.payload());
    }
    run(advance);
  }

  // Fires the timers before the advance's end, and writes all results in their order.
  void run(const Advance& advance) {
    partition_.run({&advance, 1}, SIZE_MAX, {});
    if (runner_.memory().is_exceeded()) runner_.fail_for_size();
    partition_.finished_advances().clear();

    ordered_.clear();
    partition_.results().list_before(kAfterEverything, ordered_);
    Results::sort(ordered_);
    for (const Results::Group* group : ordered_) {
      set_origin(*group);
      group->deliver(out_);
    }
    partition_.results().drop_before(kAfterEverything);
    handled_.clear();
  }

  // Sequences mean nothing in another task, so the origin of the arrival stands for its sequence.
  void set_origin(const Results::Group& results) {
    Buffer& origin = chain().origin();
    origin.clear();
    append_to_origin(origin, results.position.time);
    origin.push_back(static_cast<char>(results.position.phase));
    if (results.position.phase == Phase::kRankedResults) return append_to_origin(origin, results.rank.time);
    if (results.position.phase != Phase::kArrivals || handled_.empty()) return;
    const std::uint64_t index = results.position.sequence - handled_.front().sequence;
    if (index < handled_.size()) origin.append(handled_[index].origin());
  }

  // A waiting arrival is saved with its origin before its payload, and in order, so that ties stay as they
  // are.
  void save_own(std::size_t key_group, PieceLog& log) override {
    ChangeWriter writer{log};
    partition_.save_group(writer, key_group);
    std::vector<const WaitingArrival*> arrivals;
    for (const WaitingArrival& arrival : waiting_) {
      if (HashedKey::group_of(arrival.hash) == key_group) arrivals.push_back(&arrival);
    }
    std::ranges::sort(arrivals, {}, &WaitingArrival::sequence);
    for (const WaitingArrival* arrival : arrivals) {
      StateWriter both;
      both.text(arrival->origin());
      both.buffer().append(arrival->payload());
      writer.put_arrival(arrival->key().bytes, {arrival->time}, both.bytes());
    }
    writer.flush();
  }

  void restore_own(std::string_view chunk) override {
    MemoryChangeLog log;
    log.append(chunk);
    const auto put_key = [&](HashedKey key, std::optional<Rank> timer, StateReader& state) {
      const MemoryAccount::Scope charged{&runner_.memory()};
      partition_.restore_key(key, timer, state);
    };
    const auto put_arrival = [&](HashedKey key, Rank rank, std::string_view bytes) {
      const MemoryAccount::Scope charged{&runner_.memory()};
      StateReader both{bytes};
      const std::string_view origin = both.text();
      hold(rank.time, "", origin, key, both.rest());
    };
    replay_changes(log, {.put_key = put_key, .put_arrival = put_arrival, .clear_group = [](std::size_t) {}});
  }

  KeyedRunner& runner_;
  KeyedPartition& partition_;
  ToolOutput& out_;
  Needs needs_;
  InputGate gate_;

  std::vector<WaitingArrival> waiting_;  // A heap, with the first on top.
  std::vector<WaitingArrival> handled_;  // In this round, by sequence.
  std::vector<const Results::Group*> ordered_;
};

}  // namespace

std::unique_ptr<StageTask> make_keyed_task(Chain& chain) { return std::make_unique<KeyedTask>(chain); }

}  // namespace ep::flink

// One task of a keyed tool. It stands where KeyedRunner does in a local run, and drives the same partition.
// The difference is that arrivals come from several channels, so their order is settled only when the
// watermark has passed them.
#include <fmt/format.h>

#include <algorithm>

#include "core/engine/keyed_runner.hpp"
#include "host/flink/stage_task.hpp"
#include "host/flink/waiting_arrivals.hpp"

namespace ep::flink {
namespace {

using Phase = Position::Phase;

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
      catch_up();
      StateReader saved{arrival.event};
      const Event event = saved.at_end() ? Event{.object = "{}", .time = arrival.time} : read_event(saved);
      const bool is_refused = !needs_.takes_late && arrival.key;
      if (is_refused || has_passed(watermark, arrival.late_after.value_or(kEndOfTime))) {
        chain().origin().clear();
        for (std::size_t i = 0; i < arrival.events; ++i) out_.late(event, watermark - *arrival.time);
      }
      if (is_refused || !arrival.key) return;
      arrival.payload = with_event = payload_of_late_event(event, arrival.payload);
    }
    if (!arrival.key) return;

    if (!arrival.time) catch_up();
    const MemoryAccount::Scope charged{&runner_.memory()};
    const EventTime time = std::max(arrival.time.value_or(kFirstTime), watermark);
    if (arrival.time) {
      origin_.clear();
      append_big_endian(origin_, static_cast<std::uint16_t>(input));
      origin_.append(origin);
      waiting_.push({time, origin_.view(), HashedKey{*arrival.key}, arrival.payload});
    } else {
      partition_.handle_now({time, next_sequence()}, HashedKey{*arrival.key}, arrival.payload);
    }
    if (runner_.memory().is_exceeded()) runner_.fail_for_size();
  }

  // A batch holds many watermarks, and the steps are quicker when taken together.
  void on_watermark(Mark mark) override {
    gate_.on_watermark(mark);
    is_behind_ = true;
  }

  void catch_up() override {
    if (is_behind_) advance();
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
    is_behind_ = false;
    const EventTime watermark = gate_.watermark();
    take_steps({.until = {gate_.progress()}, .progress = gate_.progress()});
    const KeyedLogic& logic = runner_.logic();
    if (watermark > kBeginningOfTime) out_.watermark(logic.output_watermark(watermark));
    if (gate_.progress() <= watermark) return;
    if (const EventTime idle = logic.output_watermark(gate_.progress()); idle > watermark) out_.idle(idle);
  }

  void on_end(Ending ending) override {
    catch_up();
    EventTime newest = kBeginningOfTime;
    for (const Channels& input : inputs()) raise_to(newest, input.newest());
    const auto finish = [&](Position until, Finality finality) {
      Advance advance{.finality = finality};
      if (newest > kBeginningOfTime) advance.newest_event_time = newest;
      run(advance);  // This tells the partition how far the steps that follow can be trusted.
      advance.until = until;
      take_steps(advance);
    };
    // The last watermark of a complete input is where its data ends, even if events lie beyond it.
    const bool is_complete = ending == Ending::kComplete;
    if (is_complete) finish({gate_.progress(), Phase::kTimers}, Finality::kFinal);
    finish(kAfterEverything, is_complete ? Finality::kUndecided : Finality::kInterrupted);
    out_.watermark(gate_.watermark());
    // The figures in these warnings are of this task alone.
    if (const Channels::Sender& task = chain().place().sender; task.count > 1)
      out_.set_subject(fmt::format("task {} of {}: ", task.index + 1, task.count));
    runner_.logic().on_end(ending, runner_.keys(), out_);
  }

  void take_steps(const Advance& advance) {
    while (true) {
      enqueue_round(advance.until);
      const std::optional<EventTime> next = waiting_.first_time_before(advance.until);
      if (!next) return run(advance);
      run({{*next}, advance.finality, {}, {}, kBeginningOfTime, advance.newest_event_time});
    }
  }

  void enqueue_round(Position until) {
    const MemoryAccount::Scope charged{&runner_.memory()};
    round_ = waiting_.take_round(until);
    for (const WaitingArrivals::Arrival& arrival : round_) {
      const std::uint64_t sequence = next_sequence();
      if (&arrival == round_.data()) first_of_round_ = sequence;
      partition_.enqueue(PackedRank{{arrival.time, sequence}}, arrival.key, arrival.payload);
    }
  }

  // Takes the steps before the advance's end, and writes all results in their order.
  void run(const Advance& advance) {
    partition_.run({&advance, 1}, SIZE_MAX, {});
    if (runner_.memory().is_exceeded()) runner_.fail_for_size();
    partition_.finished_advances().clear();

    ordered_.clear();
    partition_.results().list_before({kAfterEverything}, ordered_);
    Results::sort(ordered_);
    for (const Results::Group* group : ordered_) {
      set_origin(*group);
      group->deliver(out_);
    }
    partition_.results().drop_before({kAfterEverything});
    round_ = {};
  }

  // Sequences mean nothing in another task, so the origin of the arrival stands for its sequence.
  void set_origin(const Results::Group& results) {
    Buffer& origin = chain().origin();
    origin.clear();
    append_to_origin(origin, results.position.time);
    origin.push_back(static_cast<char>(results.position.phase));
    if (results.position.phase == Phase::kRankedResults) return append_to_origin(origin, results.rank.time);
    const std::uint64_t index = results.position.sequence - first_of_round_;
    if (results.position.phase == Phase::kArrivals && index < round_.size())
      origin.append(round_[index].origin);
  }

  // A waiting arrival is saved with its origin before its payload, and in order, so that ties stay as they
  // are.
  void save_own(std::size_t key_group, PieceLog& log) override {
    ChangeWriter writer{log};
    partition_.save_group(writer, key_group);
    for (const WaitingArrivals::Arrival& arrival : waiting_.of_group(key_group)) {
      StateWriter both;
      both.text(arrival.origin);
      both.buffer().append(arrival.payload);
      writer.put_arrival(arrival.key.bytes, {arrival.time}, both.bytes());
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
      waiting_.push({rank.time, both.text(), key, both.rest()});
    };
    replay_changes(log, {.put_key = put_key, .put_arrival = put_arrival, .clear_group = [](std::size_t) {}});
  }

  KeyedRunner& runner_;
  KeyedPartition& partition_;
  ToolOutput& out_;
  Needs needs_;
  InputGate gate_;
  bool is_behind_ = false;  // The gate has a watermark whose steps have not been taken.

  WaitingArrivals waiting_;
  Buffer origin_;                                    // The input's number, and then the origin within it.
  std::span<const WaitingArrivals::Arrival> round_;  // Those that the partition has been given, by sequence.
  std::uint64_t first_of_round_ = 0;
  std::vector<const Results::Group*> ordered_;
};

}  // namespace

std::unique_ptr<StageTask> make_keyed_task(Chain& chain) { return std::make_unique<KeyedTask>(chain); }

}  // namespace ep::flink

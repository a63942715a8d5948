#include "host/flink/source_task.hpp"

#include "connect/io/signals.hpp"
#include "host/flink/batch.hpp"

namespace ep::flink {

using namespace std::chrono_literals;

SourceTask::SourceTask(Chain& chain)
    : chain_(chain),
      parts_(dynamic_cast<source::PartsProvider&>(*chain.head().tool).parts()),
      time_(parts_.feed, parts_.options, chain.out().runtime(), no_terminal_),
      intake_(parts_.maker, time_, chain.out().runtime(), no_terminal_) {}

void SourceTask::open() {
  parts_.feed.measure();
  parts_.maker.begin("", [this](std::string_view message) { time_.warn(message); });
  if (restored_.empty()) {
    parts_.feed.wait_for_all();
    parts_.feed.open(time_, nullptr);
  } else {
    StateReader in{restored_};
    StateReader position{in.text()};
    messages_ = in.number();
    newest_timestamps_.resize(in.count());
    for (EventTime& time : newest_timestamps_) time = in.time();
    for (std::size_t left = in.count(); left > 0; --left) log_.append(in.text());
    time_.restore_flags(in);
    parts_.maker.restore(in);
    time_.restore(in, log_);
    parts_.feed.open(time_, &position);
  }
  if (io::stop_requested()) throw Failure{"interrupted"};
  time_.tick(io::now());
}

ReadResult SourceTask::read() {
  constexpr int kMostTicks = 32;
  constexpr Duration kLongestRead = 20ms;
  constexpr Duration kLongestWait = 5ms;
  const ProcessingTime began = io::now();
  ProcessingTime now = began;
  for (int ticks = 0; ticks < kMostTicks && now - began < kLongestRead; ++ticks) {
    const source::Feed::Result result = read_some();
    if (result == source::Feed::Result::kFinished) {
      const Ending ending = time_.finish(true, true);
      parts_.maker.report_totals();
      chain_.out().end(ending);
      return ReadResult::kFinished;
    }
    time_.tick(now = io::now());
    if (result == source::Feed::Result::kMessage) continue;
    time_.on_caught_up(now);
    // A shard that has no partition yet must not hold the others back.
    if (time_.split_count() == 0) chain_.out().idle(kBeginningOfTime);
    if (!chain_.out().runtime().wait(parts_.feed.descriptors(), now + kLongestWait))
      return ReadResult::kNothingYet;
  }
  return ReadResult::kMore;
}

source::Feed::Result SourceTask::read_some() {
  constexpr int kMessagesPerTick = 128;
  for (int left = kMessagesPerTick; left > 0; --left) {
    source::SplitId split = 0;
    const source::Feed::Result result = parts_.feed.next(message_, split);
    if (result != source::Feed::Result::kMessage) return result;
    set_origin(split);
    chain_.out().count_input();
    intake_.take(split, message_);
  }
  return source::Feed::Result::kMessage;
}

// A lone source merges partitions by taking the head with the oldest timestamp. That is the order of the
// newest timestamp so far in each partition, which a shard knows without the others.
void SourceTask::set_origin(source::SplitId split) {
  Buffer& origin = chain_.origin();
  origin.clear();
  if (chain_.place().sender.count == 1) return append_big_endian(origin, messages_++);
  if (split >= newest_timestamps_.size()) newest_timestamps_.resize(split + 1, kBeginningOfTime);
  raise_to(newest_timestamps_[split], message_.timestamp.value_or(kBeginningOfTime));
  append_to_origin(origin, newest_timestamps_[split]);
  origin.append(message_.topic);
  origin.push_back('\0');
  append_big_endian(origin, static_cast<std::uint32_t>(message_.partition.value_or(0)));
  append_big_endian(origin, message_.offset.value_or(0));
}

std::string SourceTask::save() {
  StateWriter position;
  parts_.feed.save(position);
  StateWriter own;
  time_.save_flags(own);
  parts_.maker.save(own);
  time_.save(own, log_);
  std::vector<std::string_view> chunks;
  log_.replay([&](std::string_view chunk) { chunks.push_back(chunk); });

  StateWriter out;
  out.text(position.bytes());
  out.number(messages_);
  out.number(newest_timestamps_.size());
  for (const EventTime time : newest_timestamps_) out.time(time);
  out.number(chunks.size());
  for (const std::string_view chunk : chunks) out.text(chunk);
  return out.buffer().str().append(own.bytes());
}

void SourceTask::commit(std::string_view state) {
  if (!parts_.feed.commits()) return;
  StateReader position{StateReader{state}.text()};
  parts_.feed.commit(position, /*claim=*/"", /*last=*/false);
}

}  // namespace ep::flink

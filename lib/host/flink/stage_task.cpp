#include "host/flink/stage_task.hpp"

#include <algorithm>

namespace ep::flink {

void StageTask::take(std::string_view batch) {
  StateReader in{batch};
  const BatchHead head = BatchHead::restore(in);
  if (head.input >= inputs_.size()) StateReader::fail();
  while (!in.at_end()) {
    const BatchRecord kind = in.choice(BatchRecord::kTombstone);
    if (kind == BatchRecord::kProgress) {
      take_progress(head, Progress::restore(in));
    } else if (kind == BatchRecord::kTombstone) {
      on_tombstone({.unknown_inside = std::string{in.text()}}, head.input);
    } else {
      const std::string_view origin = in.text();
      on_event(head.input, origin, in);
    }
  }
  catch_up();
}

// The end comes among the records too. So a job that Flink drains decides nothing that its events do not.
void StageTask::take_progress(const BatchHead& head, const Progress& progress) {
  Channels& channels = inputs_[head.input];
  if (channels.ending()) return;
  const EventTime watermark = channels.watermark();
  const EventTime idle_time = channels.idle_time();
  channels.take(head.sender, progress);
  if (channels.watermark() > watermark) on_watermark({channels.watermark(), head.input});
  if (channels.idle_time() > idle_time) on_idle({channels.idle_time(), head.input});
  if (const std::optional<Ending> own = channels.ending()) on_input_end(head.input, *own);
  if (const std::optional<Ending> all = ending()) {
    on_end(*all);
    chain_.out().end(*all);
  }
}

std::optional<Ending> StageTask::ending() const {
  if (std::ranges::any_of(inputs_, [](const Channels& input) { return !input.ending(); }))
    return std::nullopt;
  return std::ranges::max_element(inputs_, {}, &Channels::ending)->ending();
}

void StageTask::save(std::size_t key_group, FrameWriter& java) {
  StateWriter out;
  out.choice(Piece::kInputs);
  out.number(kStateVersion);
  out.number(sequence_);
  for (const Channels& input : inputs_) input.save(out);
  java.write({.kind = Frame::Kind::kState, .bytes = out.bytes()});
  PieceLog log{java};
  save_own(key_group, log);
}

void StageTask::restore(std::string_view piece) {
  StateReader in{piece};
  if (in.choice(Piece::kOwn) == Piece::kOwn) return restore_own(in.rest());
  if (in.number() != kStateVersion) throw Failure{"the savepoint is of another version of ep"};
  sequence_ = std::max(sequence_, in.number());
  for (Channels& input : inputs_) input.restore(in);
}

void StageTask::PieceLog::append(std::string_view chunk) {
  StateWriter out;
  out.choice(Piece::kOwn);
  out.buffer().append(chunk);
  java_.write({.kind = Frame::Kind::kState, .bytes = out.bytes()});
}

}  // namespace ep::flink

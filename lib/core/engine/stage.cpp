#include "core/engine/stage.hpp"

#include <algorithm>

#include "core/engine/parallel_map.hpp"

namespace ep {

void Stage::start(const StreamInfo& info) {
  is_live_ = info.live;
  if (info.events_last_until_flush && info.threads->size() > 1 && op_->replicate()) {
    parallel_ = std::make_unique<ParallelMap>(*op_);
    op_ = parallel_.get();
  }
  op_->on_start(info, out_);
}

void Stage::set_time(ProcessingTime now) {
  now_ = now;
  if (const auto due = op_->deadline(); due && *due <= now) op_->on_timer(now, out_);
  if (warning_due_ && *warning_due_ <= now) warn_of_absent_properties();
}

void Stage::on_watermark(Mark mark) {
  Input& input = inputs_[mark.input];
  if (mark.time <= input.watermark || has_finished_) return;
  input.watermark = mark.time;
  raise_to(input.progress, mark.time);
  op_->on_watermark(mark, now_, out_);
}

void Stage::on_idle(Mark mark) {
  raise_to(inputs_[mark.input].progress, mark.time);
  op_->on_idle(mark, now_, out_);
}

void Stage::on_provisional_input() {
  is_provisional_ = true;
  op_->on_provisional_input();
}

void Stage::on_input_end(std::size_t input, Ending ending) {
  inputs_[input].has_ended = true;
  ending_ = std::max(ending_, ending);
  op_->flush(out_);
  if (!has_finished_) op_->on_input_end(input, ending, out_);
}

void Stage::flush() {
  // A live stream has no end at which to warn of a misspelt property.
  constexpr Duration kLiveWarningDelay = std::chrono::seconds{10};
  op_->flush(out_);
  if (!absent_.has_warnings()) {
    warning_due_.reset();
  } else if (is_live_ && !warning_due_) {
    warning_due_ = now_ + kLiveWarningDelay;
  }
}

void Stage::warn_of_absent_properties() {
  warning_due_.reset();
  for (const std::string& warning : absent_.take_warnings()) out_.warn(warning);
}

bool Stage::have_all_ended() const { return std::ranges::all_of(inputs_, &Input::has_ended); }

std::optional<std::uint64_t> Stage::take_aligned_barrier() {
  std::optional<std::uint64_t> earliest;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (is_open(i)) return std::nullopt;
    if (const auto barrier = inputs_[i].barrier) earliest = std::min(earliest.value_or(*barrier), *barrier);
  }
  for (Input& input : inputs_) {
    if (input.barrier == earliest) input.barrier.reset();
  }
  if (earliest) op_->flush(out_);
  return earliest;
}

void Stage::save(StateWriter& out, ChangeLog& log) {
  out.flag(has_finished_);
  if (has_finished_) {
    out.flag(is_provisional_);
    log.start_segment();
    log.drop_earlier_segments();
  } else {
    op_->save_changes(log);
    op_->save(out);
  }
}

void Stage::restore(StateReader& in, ChangeLog& log) {
  has_finished_ = in.flag();
  if (!has_finished_) op_->restore(in);
  if (has_finished_ && !in.at_end()) is_provisional_ = in.flag();
  if (!in.at_end()) StateReader::fail();
  if (!has_finished_) op_->restore_changes(log);
}

Ending Stage::finish(Ending ending, bool is_checkpointed) {
  op_->flush(out_);
  ending = std::max(ending, ending_);
  const bool lives_on = is_checkpointed && ending != Ending::kComplete;
  if (!lives_on && !has_finished_ && !is_paused()) op_->on_end(ending, out_);
  if (is_paused()) ending = std::max(ending, Ending::kStopped);
  is_provisional_ |= op_->has_provisional_results();
  has_finished_ |= ending == Ending::kComplete;
  op_->say_totals(out_);
  if (ending != Ending::kCut) warn_of_absent_properties();
  return ending;
}

}  // namespace ep

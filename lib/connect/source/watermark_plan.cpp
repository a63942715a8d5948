#include "connect/source/watermark_plan.hpp"

#include <algorithm>

namespace ep::source {

void WatermarkPlan::Builder::start_block(std::uint64_t position) {
  if (blocks_.size() >= most_blocks_ && blocks_.size() % 2 == 0) {
    for (std::size_t i = 0; i < blocks_.size(); i += 2) {
      blocks_[i / 2] = {blocks_[i].position, std::min(blocks_[i].time, blocks_[i + 1].time),
                        std::max(blocks_[i].newest, blocks_[i + 1].newest)};
    }
    blocks_.resize(blocks_.size() / 2);
    block_size_ *= 2;
  }
  blocks_.push_back({position, kEndOfTime});
  left_in_block_ = block_size_;
}

void WatermarkPlan::Builder::append(const Builder& later, std::uint64_t position) {
  for (const Step& block : later.blocks_) {
    blocks_.push_back({position + block.position, block.time, block.newest});
    raise_to(disorder_, newest_ - block.time);
  }
  raise_to(disorder_, later.disorder_);
  raise_to(newest_, later.newest_);
  left_in_block_ = 0;
}

WatermarkPlan WatermarkPlan::Builder::build() const {
  WatermarkPlan plan;
  std::vector<Step>& steps = plan.steps_;
  for (std::size_t i = blocks_.size(); i-- > 0;) {
    if (steps.empty() || blocks_[i].time < steps.back().time) {
      steps.push_back(blocks_[i]);
    } else {
      steps.back().position = blocks_[i].position;
      raise_to(steps.back().newest, blocks_[i].newest);
    }
  }
  if (!steps.empty()) steps.back().position = 0;
  return plan;
}

std::uint64_t WatermarkPlan::count_before(EventTime time, std::uint64_t position, std::uint64_t most) const {
  if (newest_ >= time && next_position() > position) return 0;
  for (auto step = steps_.rbegin(); step != steps_.rend() && step->position < position + most; ++step) {
    if (step->newest >= time) return std::max(step->position, position) - position;
  }
  return most;
}

void WatermarkPlan::save(StateWriter& out) const {
  out.number(steps_.size());
  for (const Step& step : steps_) {
    out.number(step.position);
    out.time(step.time);
    out.time(step.newest);
  }
  out.time(newest_);
}

void WatermarkPlan::restore(StateReader& in) {
  steps_.resize(in.count());
  for (Step& step : steps_) {
    step.position = in.number();
    step.time = in.time();
    if (in.version() > 1) step.newest = in.time();
  }
  if (in.version() > 1) newest_ = in.time();
}

}  // namespace ep::source

#include "connect/source/watermark_plan.hpp"

#include <algorithm>

namespace ep::source {

void WatermarkPlan::Builder::start_block(std::uint64_t position) {
  if (blocks_.size() >= most_blocks_ && blocks_.size() % 2 == 0) {
    for (std::size_t i = 0; i < blocks_.size(); i += 2) {
      blocks_[i / 2] = {blocks_[i].position, std::min(blocks_[i].time, blocks_[i + 1].time)};
    }
    blocks_.resize(blocks_.size() / 2);
    block_size_ *= 2;
  }
  blocks_.push_back({position, kEndOfTime});
  left_in_block_ = block_size_;
}

void WatermarkPlan::Builder::append(const Builder& later, std::uint64_t position) {
  for (const Step& block : later.blocks_) {
    blocks_.push_back({position + block.position, block.time});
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
    }
  }
  if (!steps.empty()) steps.back().position = 0;
  return plan;
}

void WatermarkPlan::save(StateWriter& out) const {
  out.number(steps_.size());
  for (const Step& step : steps_) {
    out.number(step.position);
    out.time(step.time);
  }
}

void WatermarkPlan::restore(StateReader& in) {
  steps_.resize(in.count());
  for (Step& step : steps_) {
    step.position = in.number();
    step.time = in.time();
  }
}

}  // namespace ep::source

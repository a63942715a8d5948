#include "connect/source/forecast.hpp"

namespace ep::source {

void Forecast::Builder::start_block() {
  if (blocks_.size() >= most_blocks_ && blocks_.size() % 2 == 0) {
    for (std::size_t i = 0; i < blocks_.size(); i += 2) {
      blocks_[i / 2] = {blocks_[i].message, std::min(blocks_[i].time, blocks_[i + 1].time)};
    }
    blocks_.resize(blocks_.size() / 2);
    block_size_ *= 2;
  }
  blocks_.push_back({block_end_, kEndOfTime});
  block_end_ += block_size_;
}

void Forecast::Builder::append(const Builder& later) {
  for (const Step& block : later.blocks_) blocks_.push_back({messages_ + block.message, block.time});
  messages_ += later.messages_;
}

Forecast Forecast::Builder::build() const {
  Forecast forecast;
  std::vector<Step>& steps = forecast.steps_;
  for (std::size_t i = blocks_.size(); i-- > 0;) {
    const Step& block = blocks_[i];
    if (block.time < (steps.empty() ? kEndOfTime : steps.back().time)) {
      steps.push_back(block);
    } else if (!steps.empty()) {
      steps.back().message = block.message;
    }
  }
  return forecast;
}

void Forecast::save(StateWriter& out) const {
  out.number(steps_.size());
  for (const Step& step : steps_) {
    out.number(step.message);
    out.time(step.time);
  }
}

void Forecast::restore(StateReader& in) {
  steps_.resize(in.count());
  for (Step& step : steps_) {
    step.message = in.number();
    step.time = in.time();
  }
}

}  // namespace ep::source

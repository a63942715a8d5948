#include "operators/detect/pattern/start_log.hpp"

#include <utility>

namespace ep::pattern {

void StartLog::save(StateWriter& out) const {
  out.number(first_);
  out.number(starts_.size());
  Start previous;
  for (std::size_t i = 0; i < starts_.size(); ++i) {
    const Start& start = starts_[i];
    out.time(EventTime{start.time - previous.time});
    out.number(start.serial - previous.serial);
    out.number(std::uint64_t{start.to_next} << 1U | start.reported);
    previous = start;
  }
}

void StartLog::restore(StateReader& in) {
  first_ = in.index(~StartId{0} / 2);  // Far from wrapping round to 0, which stands for no start.
  if (first_ == 0) StateReader::fail();
  Start start;
  for (std::size_t left = in.count(); left > 0; --left) {
    start.time += in.time().time_since_epoch();
    if (start.time < kBeginningOfTime || start.time > kEndOfTime) StateReader::fail();
    start.serial += in.number();
    const std::size_t link = in.index(2 * left);
    start.to_next = link >> 1U & kMaxDistance;
    start.reported = link & 1U;
    starts_.push_back(start);
  }
}

void StartLog::claim(ContextId id, Context& context) {
  if (!holds(context.oldest)) StateReader::fail();
  for (StartId start = context.oldest; start != 0; start = next(start)) {
    if (std::exchange((*this)[start].context, id) != kNoContext) StateReader::fail();
    context.newest = start;
  }
}

}  // namespace ep::pattern

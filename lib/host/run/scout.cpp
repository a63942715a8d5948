#include "host/run/scout.hpp"

namespace ep::run {
namespace {

// Enough to overlap many cache misses, and few enough that what was fetched is still there.
constexpr std::size_t kBatch = 128;

}  // namespace

std::span<const Event> Scout::take_batch(Input& input) {
  fields_.resize(kBatch);
  events_.clear();
  while (events_.size() < kBatch && input.next_if_ordinary()) {
    json::Fields& fields = fields_[events_.size()];
    fields.copy_values(*input.event().fields);
    events_.emplace_back(input.event()).fields = &fields;
  }
  op_->foresee(events_);
  return events_;
}

}  // namespace ep::run

#include "core/engine/watermarks.hpp"

#include <algorithm>

namespace ep {

Watermarks::Member Watermarks::add() {
  members_.emplace_back();
  combine();
  return members_.size() - 1;
}

void Watermarks::advance(Member member, EventTime time) {
  Progress& progress = members_[member];
  if (time > progress.time) {
    progress.time = time;
    // Only the member that is furthest behind can move the least.
    if (!holding_back_ || holding_back_ == member) combine();
  }
  wake(member);
}

void Watermarks::set_status(Member member, Status status) {
  Status& current = members_[member].status;
  if (current == status || current == Status::kEnded) return;
  current = status;
  combine();
}

void Watermarks::combine() {
  holding_back_.reset();
  EventTime greatest = kBeginningOfTime;
  for (Member member = 0; member < members_.size(); ++member) {
    greatest = std::max(greatest, of(member));
    if (members_[member].status != Status::kActive) continue;
    if (!holding_back_ || of(member) < of(*holding_back_)) holding_back_ = member;
  }
  combined_ = std::max(combined_, holding_back_ ? of(*holding_back_) : greatest);
}

void Watermarks::save(StateWriter& out) const {
  out.time(combined_);
  out.number(members_.size());
  for (const Progress& progress : members_) {
    out.time(progress.time);
    out.number(static_cast<std::uint64_t>(progress.status));
  }
}

void Watermarks::restore(StateReader& in) {
  combined_ = in.time();
  members_.resize(in.count());
  for (Progress& progress : members_) {
    progress.time = in.time();
    progress.status = static_cast<Status>(in.index(static_cast<std::size_t>(Status::kEnded) + 1));
  }
  combine();
}

}  // namespace ep

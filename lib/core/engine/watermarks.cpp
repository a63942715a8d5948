#include "core/engine/watermarks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ep {

Watermarks::Member Watermarks::add() {
  const Member member = members_.size();
  members_.emplace_back();
  if (member < tree_.size() / 2) {
    update(member);
  } else {
    rebuild();
  }
  return member;
}

void Watermarks::advance(Member member, EventTime time) {
  Progress& progress = members_[member];
  if (time <= progress.time && progress.status != Status::kIdle) return;
  raise_to(progress.time, time);
  raise_to(greatest_, time);
  if (progress.status == Status::kIdle) progress.status = Status::kActive;
  update(member);
}

void Watermarks::set_status(Member member, Status status) {
  Status& current = members_[member].status;
  if (current == status || current == Status::kEnded) return;
  current = status;
  update(member);
}

void Watermarks::update(Member member) {
  std::size_t node = (tree_.size() / 2) + member;
  tree_[node] = members_[member].status == Status::kActive ? member : kNobody;
  for (node /= 2; node > 0; node /= 2) {
    const Member before = std::exchange(tree_[node], further_behind(tree_[2 * node], tree_[(2 * node) + 1]));
    if (before == tree_[node] && before != member) break;  // Nothing above has changed.
  }
  combine();
}

void Watermarks::rebuild() {
  const std::size_t leaves = std::bit_ceil(members_.size());
  tree_.assign(2 * leaves, kNobody);
  greatest_ = kBeginningOfTime;
  for (Member member = 0; member < members_.size(); ++member) {
    raise_to(greatest_, of(member));
    if (members_[member].status == Status::kActive) tree_[leaves + member] = member;
  }
  for (std::size_t node = leaves - 1; node > 0; --node) {
    tree_[node] = further_behind(tree_[2 * node], tree_[(2 * node) + 1]);
  }
  combine();
}

Watermarks::Member Watermarks::further_behind(Member first, Member second) const {
  if (first == kNobody || second == kNobody) return std::min(first, second);
  return of(second) < of(first) ? second : first;
}

void Watermarks::combine() { raise_to(combined_, tree_[1] == kNobody ? greatest_ : of(tree_[1])); }

void Watermarks::save(StateWriter& out) const {
  out.time(combined_);
  out.number(members_.size());
  for (const Progress& progress : members_) {
    out.time(progress.time);
    out.choice(progress.status);
  }
}

void Watermarks::restore(StateReader& in) {
  combined_ = in.time();
  members_.resize(in.count());
  for (Progress& progress : members_) {
    progress.time = in.time();
    progress.status = in.choice(Status::kEnded);
  }
  rebuild();
}

}  // namespace ep

// One watermark from several: those of a tool's inputs, or of a source's partitions.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/base/state.hpp"
#include "core/base/time.hpp"

namespace ep {

// A watermark promises that no later event is older than it. Events exactly at it may still come, so an
// instant is over only when the watermark is strictly past it. An event in such an instant is late, and what
// waits for such an instant is due.
constexpr bool has_passed(EventTime watermark, EventTime time) { return watermark > time; }

// The combined watermark is the least among the active members. When none is active it is the greatest that
// any has reached, so that it does not depend on the order in which they fell idle or ended. It never
// decreases: a member that joins or wakes behind it holds it still until that member has caught up.
// A change to one member takes time logarithmic in the number of members.
class Watermarks {
 public:
  // Numbered from 0. Each starts active, at kBeginningOfTime.
  using Member = std::size_t;

  explicit Watermarks(std::size_t members = 0) : members_(members) { rebuild(); }

  Member add();
  std::size_t size() const { return members_.size(); }

  // Wakes an idle member. A time that is behind the member's own changes nothing else.
  void advance(Member member, EventTime time);
  // An idle member holds nothing back until it is woken. One that has ended never does again.
  void set_idle(Member member) { set_status(member, Status::kIdle); }
  void wake(Member member) { set_status(member, Status::kActive); }
  void end(Member member) { set_status(member, Status::kEnded); }

  EventTime combined() const { return combined_; }
  EventTime of(Member member) const { return members_[member].time; }
  bool is_idle(Member member) const { return members_[member].status == Status::kIdle; }
  bool has_ended(Member member) const { return members_[member].status == Status::kEnded; }
  // The first of the active members that are furthest behind, or nothing if none is active.
  std::optional<Member> holding_back() const {
    return tree_[1] == kNobody ? std::nullopt : std::optional{tree_[1]};
  }

  // Restoring replaces the members with those that were saved.
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  enum class Status { kActive, kIdle, kEnded };

  struct Progress {
    EventTime time = kBeginningOfTime;
    Status status = Status::kActive;
  };

  static constexpr Member kNobody = static_cast<Member>(-1);

  void set_status(Member member, Status status);
  void update(Member member);
  void rebuild();
  Member further_behind(Member first, Member second) const;
  void combine();

  std::vector<Progress> members_;
  EventTime combined_ = kBeginningOfTime;
  EventTime greatest_ = kBeginningOfTime;
  // A tournament tree. The second half has a leaf for each member, and node i holds the active member that is
  // furthest behind among those under nodes 2i and 2i + 1.
  std::vector<Member> tree_;
};

}  // namespace ep

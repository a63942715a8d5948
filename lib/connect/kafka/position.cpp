#include "connect/kafka/position.hpp"

namespace ep::kafka {

void Position::save(StateWriter& out) const {
  out.integer(since);
  out.integer(until);
  out.text(cluster);
  out.number(cursors.size());
  for (const Cursor& cursor : cursors) {
    out.text(cursor.partition.topic);
    out.number(static_cast<std::uint64_t>(cursor.partition.number));
    out.number(cursor.split);
    for (const Offset offset : {cursor.next, cursor.end, cursor.first_too_new, cursor.sift_until}) {
      out.integer(offset);
    }
    out.flag(cursor.finished);
    out.text(cursor.topic_id);
    const bool knows_last = cursor.last && cursor.last->digest;
    out.flag(knows_last);
    if (!knows_last) continue;
    out.integer(cursor.last->offset);
    out.number(*cursor.last->digest);
  }
  out.flag(awaits_producers);
  out.integer(leader_epochs);
}

Position Position::restore(StateReader& in) {
  const auto integer = [&] { return static_cast<std::int64_t>(in.integer()); };
  Position position{.since = integer(), .until = integer(), .cluster = std::string{in.text()}};
  const std::size_t count = in.count();
  for (std::size_t i = 0; i < count; ++i) {
    position.cursors.push_back({.partition = {std::string{in.version() > 1 ? in.text() : ""},
                                              static_cast<std::int32_t>(in.index(INT32_MAX))},
                                .split = in.index(count),
                                .next = integer(),
                                .end = integer(),
                                .first_too_new = integer(),
                                .sift_until = integer(),
                                .finished = in.flag()});
    if (in.version() == 1) continue;
    position.cursors.back().topic_id = in.text();
    if (in.flag()) position.cursors.back().last = {integer(), in.number()};
  }
  if (in.version() == 1) return position;
  position.awaits_producers = in.flag();
  position.leader_epochs = integer();
  return position;
}

Offset Position::left() const {
  Offset sum = 0;
  for (const Cursor& cursor : cursors) sum += cursor.left();
  return sum;
}

}  // namespace ep::kafka

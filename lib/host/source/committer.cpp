#include "host/source/committer.hpp"

namespace ep::source {

void Committer::mark(std::function<bool()> is_safe) {
  // While nothing becomes safe, the newest mark moves on instead of being joined by more.
  constexpr std::size_t kMostMarks = 64;
  if (!feed_.commits()) return;
  if (marks_.size() == kMostMarks) marks_.pop_back();
  StateWriter position;
  feed_.save(position);
  marks_.push_back({std::string{position.bytes()}, std::move(is_safe)});
}

void Committer::commit(bool last) {
  bool has_moved = false;
  for (; !marks_.empty() && marks_.front().is_safe(); marks_.pop_front()) {
    safe_position_ = std::move(marks_.front().position);
    has_moved = true;
  }
  if (!safe_position_ || !(has_moved || last)) return;
  StateReader position{*safe_position_};
  feed_.commit(position, last);
}

}  // namespace ep::source

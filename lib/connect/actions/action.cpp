#include "connect/actions/action.hpp"

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::actions {

void Action::recover(StateReader* saved) {
  if (saved != nullptr) keys_.restore(*saved);
  if (history_) journal_.emplace(history_->folder + "/journal", history_->resumed_from);
}

void Action::write(const Event& event) {
  const std::string key = keys_.next(event);
  if (!journal_ || !journal_->has(key)) {
    if (io::stop_requested()) heed_stop();
    deliver(event.object, key);
  }
  if (journal_) journal_->add(key);
}

// The pipes before the sink can hold thousands of events.
void Action::heed_stop() {
  constexpr std::chrono::seconds kTimeToDrain{3};
  if (!stopped_at_) stopped_at_ = io::now();
  if (io::now() - *stopped_at_ < kTimeToDrain) return;
  if (will_resume()) throw Failure{"stopped with events undelivered; the next run will deliver them"};
  if (!std::exchange(has_warned_of_stop_, true))
    warn("still delivering the events that were on their way; a second signal drops them");
}

std::function<void()> Action::prepare(std::uint64_t barrier, StateWriter& out) {
  keys_.save(out);
  if (journal_) journal_->on_barrier(barrier);
  return nullptr;
}

bool Action::commit(std::uint64_t barrier, std::string_view /*offsets*/) {
  if (journal_) journal_->forget_before(barrier);
  return false;
}

}  // namespace ep::actions

// A target that acts on one event at a time, in order and at least once. Each is done when write() returns,
// so a barrier has nothing to wait for.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "connect/actions/idempotency_keys.hpp"
#include "connect/actions/journal.hpp"
#include "connect/sink/target.hpp"

namespace ep::actions {

class Action : public sink::Target {
 public:
  using Warn = std::function<void(std::string_view)>;

  void use_history(const History& history) final { history_ = history; }
  void recover(StateReader* saved) override;
  void write(const Event& event) final;
  std::function<void()> prepare(std::uint64_t barrier, StateWriter& out) final;
  bool commit(std::uint64_t barrier, std::string_view offsets) final;
  void flush() final {}
  void close() final {}

 protected:
  explicit Action(Warn warn) : warn_(std::move(warn)) {}

  // Throwing RecordError rejects the event.
  virtual void deliver(std::string_view event, const std::string& idempotency_key) = 0;

  void warn(std::string_view message) const { warn_(message); }
  // Whether the next run will deliver what this one does not.
  bool will_resume() const { return journal_.has_value(); }

 private:
  void heed_stop();

  Warn warn_;
  IdempotencyKeys keys_;
  std::optional<History> history_;
  std::optional<Journal> journal_;
  std::optional<ProcessingTime> stopped_at_;
  bool has_warned_of_stop_ = false;
};

}  // namespace ep::actions

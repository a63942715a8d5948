// ep-sink --exec: runs a shell command for each event. The event is its stdin,
// and never part of its command line or environment.
#pragma once

#include <string>

#include "connect/actions/action.hpp"

namespace ep::actions {

class Command final : public Action {
 public:
  Command(std::string script, Warn warn) : Action(std::move(warn)), script_(std::move(script)) {}

  void recover(StateReader* saved) override;

 private:
  void deliver(std::string_view event, const std::string& idempotency_key) override;
  int run(const std::string& script, std::string_view event) const;

  std::string script_;
  bool has_succeeded_ = false;
};

}  // namespace ep::actions

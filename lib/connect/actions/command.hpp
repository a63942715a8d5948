// ep-sink --exec: runs a shell command for each event, in order and at least once. The event is its stdin,
// and never part of its command line or environment.
#pragma once

#include <string>

#include "connect/sink/target.hpp"

namespace ep::actions {

class Command final : public sink::Target {
 public:
  explicit Command(std::string script) : script_(std::move(script)) {}

  void recover(StateReader* saved) override;
  // Returns once the command has exited, so a barrier has nothing to wait for.
  void write(const Event& event) override;
  std::function<void()> prepare(std::uint64_t /*barrier*/, StateWriter& /*out*/) override { return nullptr; }
  void flush() override {}
  void close() override {}

 private:
  std::string script_;
  bool has_succeeded_ = false;
};

}  // namespace ep::actions

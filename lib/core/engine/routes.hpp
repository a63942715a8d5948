// What KeyedLogic::route() has said about a run of events.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/engine/keyed_operator.hpp"

namespace ep {

// The engine starts each payload with a flag. If it is set, the event itself follows, for
// Step::report_late().
inline std::string payload_of_late_event(const Event& event, std::string_view payload) {
  StateWriter out;
  out.flag(true);
  write_event(out, event);
  return out.buffer().str().append(payload.substr(1));
}

class Routes final : private Router {
 public:
  struct Route {
    std::size_t first_send = 0;
    std::size_t sends = 0;
    EventTime late_after = kEndOfTime;
    std::size_t cause = 0;  // If it is rejected: the number of its cause, from 1.
  };

  struct Send {
    HashedKey key;
    std::string_view payload;
  };

  void clear() {
    routes_.clear();
    sends_.clear();
    causes_.clear();
    bytes_.buffer().clear();
  }

  void add(KeyedLogic& logic, const Event& event) {
    Route& route = routes_.emplace_back(Route{.first_send = sends_.size()});
    try {
      logic.route(event, *this);
    } catch (const RecordError& error) {
      sends_.resize(route.first_send);
      route = {.first_send = route.first_send};
      reject(error.what());
    }
    route.sends = sends_.size() - route.first_send;
    if (route.sends > 0) sends_.back().end = bytes_.bytes().size();
  }

  const Route& operator[](std::size_t index) const { return routes_[index]; }

  const std::string& cause_of(const Route& route) const { return causes_[route.cause - 1]; }

  Send send_of(const Route& route, std::size_t index) const {
    const Bounds& send = sends_[route.first_send + index];
    const char* const bytes = bytes_.bytes().data();
    return {{{bytes + send.key, bytes + send.payload}, send.hash}, {bytes + send.payload, bytes + send.end}};
  }

 private:
  struct Bounds {
    std::size_t key;
    std::size_t payload;
    std::size_t end;
    std::uint32_t hash;
  };

  StateWriter& send(std::string_view key) override {
    const std::size_t begin = bytes_.bytes().size();
    if (sends_.size() > routes_.back().first_send) sends_.back().end = begin;
    bytes_.buffer().append(key);
    sends_.push_back({begin, begin + key.size(), 0, HashedKey{key}.hash});
    bytes_.flag(false);  // See payload_of_late_event().
    return bytes_;
  }

  void report_late_after(EventTime time) override { routes_.back().late_after = time; }

  void reject(std::string_view cause) override {
    if (routes_.back().cause != 0) return;
    causes_.emplace_back(cause);
    routes_.back().cause = causes_.size();
  }

  std::vector<Route> routes_;
  std::vector<std::string> causes_;
  std::vector<Bounds> sends_;
  StateWriter bytes_;
};

}  // namespace ep

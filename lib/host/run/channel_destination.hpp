// The writing end of a channel.
#pragma once

#include <algorithm>

#include "host/run/channel.hpp"
#include "host/run/pruning.hpp"
#include "host/run/stream_destination.hpp"

namespace ep::run {

class ChannelDestination final : public Destination {
 public:
  // `passed_on` are the slots of an event's fields that were scanned for the later stages.
  ChannelDestination(Channel& channel, io::File pipe, std::vector<json::Slot> passed_on,
                     std::optional<Pruning> pruning)
      : channel_(channel),
        pipe_(std::move(pipe)),
        passed_on_(std::move(passed_on)),
        last_slot_(passed_on_.empty() ? SIZE_MAX : std::ranges::max(passed_on_)),
        pruning_(std::move(pruning)) {}

  void begin(const std::optional<Control>& start) override;
  void abandon() override { pipe_.abandon(); }
  void write(const Event& event) override;
  void write(const Control& control) override;
  void flush() override;
  void close() override;
  bool is_stdout() const override { return true; }

 private:
  EventBlock& block_with_room(std::size_t bytes);
  bool is_scanned(const Event& event) const;

  Channel& channel_;
  StreamDestination pipe_;
  std::vector<json::Slot> passed_on_;
  std::size_t last_slot_;
  std::optional<Pruning> pruning_;
  bool is_pruning_ = false;
  EventBlock draft_;
};

}  // namespace ep::run

// The writing end of a channel.
#pragma once

#include "host/run/channel.hpp"
#include "host/run/stream_destination.hpp"

namespace ep::run {

class ChannelDestination final : public Destination {
 public:
  // `own_slots` is how many of an event's values were scanned for this stage. The rest are passed on.
  ChannelDestination(Channel& channel, io::File pipe, std::size_t own_slots)
      : channel_(channel), pipe_(std::move(pipe)), own_slots_(own_slots) {}

  void begin(const std::optional<Control>& start) override { pipe_.begin(start); }
  void abandon() override { pipe_.abandon(); }
  void write(const Event& event) override;
  void write(const Control& control) override;
  void flush() override;
  void close() override;
  bool is_stdout() const override { return true; }

 private:
  EventBlock& block_with_room(std::size_t bytes);

  Channel& channel_;
  StreamDestination pipe_;
  std::size_t own_slots_;
  std::unique_ptr<EventBlock> block_;
};

}  // namespace ep::run

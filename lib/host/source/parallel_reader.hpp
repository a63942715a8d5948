// Makes a finite feed's messages into events on several threads. In each step, one thread reads a block,
// others make the events of the block before, and the caller's thread delivers the block before that. What is
// delivered is exactly what one thread would have made.
#pragma once

#include <array>
#include <exception>

#include "connect/source/events/event_maker.hpp"
#include "core/engine/thread_pool.hpp"
#include "host/source/deferring_listener.hpp"
#include "host/source/intake.hpp"

namespace ep::source {

class ParallelReader {
 public:
  // All of these outlive it. The feed must be opened with listener().
  ParallelReader(Feed& feed, Timekeeper& time, EventMaker& maker, Intake& intake, std::size_t threads);

  FeedListener& listener() { return listener_; }

  // Makes a step, unless the maker is not yet, or not at all, able to work out of order. `message` is the one
  // that the feed is always given. A result other than kMessage, or what the feed throws, comes after all
  // that preceded it has been delivered.
  std::optional<Feed::Result> step(formats::Message& message);
  // Delivers all that has been read, so that the feed's position is that of the last message delivered.
  void flush();

 private:
  struct Made {
    std::string_view object;  // Empty if the original maker must do it.
    std::string_view stream;
    std::string_view envelope;
    std::optional<EventTime> time;
  };

  struct Block {
    MessageBlock messages;
    std::vector<Made> made;
    std::deque<TextArena> objects;  // One for each task.
  };

  bool is_idle() const { return stages_[1]->messages.empty() && stages_[2]->messages.empty(); }
  void make_replicas();
  void advance(formats::Message* message);
  void read(MessageBlock& block, formats::Message& message);
  void make(Block& block, const Runs& runs, std::size_t task);
  void deliver(Block& block);

  Feed& feed_;
  Timekeeper& time_;
  DeferringListener listener_;
  EventMaker& maker_;
  Intake& intake_;
  ThreadPool pool_;
  std::vector<std::unique_ptr<EventMaker>> replicas_;  // One for each task.
  bool are_replicas_valid_ = false;

  std::array<Block, 3> blocks_;
  // The one to read into, the one to make, and the one to deliver.
  std::array<Block*, 3> stages_{blocks_.data(), &blocks_[1], &blocks_[2]};
  Feed::Result result_ = Feed::Result::kMessage;
  std::exception_ptr failure_;
};

}  // namespace ep::source

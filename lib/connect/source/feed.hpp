// Where a source's messages come from: files or Kafka. A feed only reads. Making events, watermarks,
// idleness, waiting and checkpoints are the engine's work, and so are alike for both.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "connect/formats/message.hpp"
#include "core/base/state.hpp"
#include "core/base/time.hpp"

namespace ep::source {

// A sequence of messages with a watermark of its own: a file, or a partition of a topic. Numbered from 0.
using Lane = std::size_t;

// What a feed tells the engine besides messages. Each call takes effect after the messages returned so far.
class FeedListener {
 public:
  virtual ~FeedListener() = default;

  // A new lane holds the watermark back from now on. Lanes are saved in checkpoints by the engine, so a
  // restored feed does not add again those that it had.
  virtual Lane add_lane() = 0;
  // True: all that the lane holds has been read, and its broker can be reached. Only such a lane can become
  // idle. A message makes it false again, and so it is after a restore.
  virtual void set_caught_up(Lane lane, bool caught_up) = 0;
  // No message will come from the lane again.
  virtual void finish_lane(Lane lane) = 0;
  // No event still to come in the lane is older than `time`. For a feed that has looked ahead.
  virtual void promise(Lane /*lane*/, EventTime /*time*/) {}
  // A feed that is long in open() calls this now and then, so that its progress() can be shown.
  virtual void still_opening() {}
  // A line for stderr.
  virtual void warn(std::string_view message) = 0;
};

class Feed {
 public:
  enum class Result {
    kMessage,
    kNothingYet,  // Wait for descriptors() or deadline(), then ask again.
    kFinished,
  };

  virtual ~Feed() = default;

  // These three are asked before `start` is written, so they must neither fail nor wait.
  // Whether it goes on without end, as Kafka without --to and --follow do.
  virtual bool is_endless() const = 0;
  // Whether it can go on from a saved position. A pipe cannot.
  virtual bool is_rereadable() const = 0;
  // Whether it wants commit().
  virtual bool commits() const { return false; }

  // Before open(), and before anything is written: notes what there is to read, so that a later change to it
  // cannot pass unnoticed. Never waits. Throws Failure.
  virtual void measure() {}
  // Connects, and adds the lanes known so far. `position` is what save() wrote, if a checkpoint is resumed.
  // `listener` outlives the feed's use. Throws Failure. A long wait should end when io::stop_requested().
  virtual void open(FeedListener& listener, StateReader* position) = 0;

  // Never waits. `message` is the same object at every call, so fields that do not change need not be set
  // again. Throws Failure.
  virtual Result next(formats::Message& message, Lane& lane) = 0;
  virtual std::span<const int> descriptors() const { return {}; }
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }

  // The position just after the last message that next() returned.
  virtual void save(StateWriter& position) const = 0;
  // Every message before `position`, which save() wrote, is safe: in a complete checkpoint, or without
  // checkpoints written out. Comes about once a second, and at the end with `last`, which should wait.
  virtual void commit(StateReader& /*position*/, bool /*last*/) {}

  // The user has interrupted. From now on next() gives only the messages that would otherwise be lost, such
  // as those already taken from a pipe. Returns false if there can be none.
  virtual bool drain() { return false; }

  // For --describe: "Kafka topic orders, 3 partitions". Asked after reading.
  virtual std::string description() const = 0;
  // The `_ep.stream` of its events if there is no --name: the topic, for Kafka.
  virtual std::string_view default_name() const { return {}; }

  // For the progress line, in bytes or in messages. Nothing if the total is not known.
  struct Progress {
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    bool in_bytes = true;
  };
  virtual std::optional<Progress> progress() const { return std::nullopt; }
};

}  // namespace ep::source

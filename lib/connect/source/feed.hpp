// Where a source's messages come from: files or Kafka. A feed only reads. Making events, watermarks,
// idleness, waiting and checkpoints are the host's work, and so are alike for both.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/message.hpp"
#include "connect/source/options.hpp"
#include "core/base/state.hpp"
#include "core/base/time.hpp"

namespace ep::source {

// A split is a sequence of messages with a watermark of its own: a file, or a partition of a topic. Splits
// are numbered from 0.
using SplitId = std::size_t;

// What a feed tells the source besides messages. Each call takes effect after the messages returned so far.
// The defaults suit a listener that only wants the messages.
class FeedListener {
 public:
  virtual ~FeedListener() = default;

  // A new split holds the watermark back from now on. The listener saves its splits in checkpoints, so a
  // restored feed does not add again those that it had.
  virtual SplitId add_split() { return added_++; }
  // True: all that the split holds has been read, and its broker can be reached. Only such a split can become
  // idle. A message makes it false again, and so it is after a restore.
  virtual void set_caught_up(SplitId /*split*/, bool /*caught_up*/) {}
  // No message will come from the split again.
  virtual void finish_split(SplitId /*split*/) {}
  // The split ends here although more was to come, so the watermark never passes it, and the stream ends as
  // `stopped`.
  virtual void interrupt_split(SplitId /*split*/) {}
  // Events from this time on exist that the run cannot read, so the watermark stays there. The stream ends as
  // `stopped`, unless a later run will read on.
  virtual void hide_from(EventTime /*time*/) {}
  // The watermark stays there too, but the stream may end as `complete`.
  virtual void stop_time_at(EventTime /*time*/) {}
  // Neither the watermark nor an idle record passes `time`, until the next call.
  virtual void limit_time(EventTime /*time*/) {}

  // No event still to come in the split, or in its backlog if it has one, is older than `time`. This is what
  // moves the watermark of a finite input without --lateness.
  virtual void promise(SplitId /*split*/, EventTime /*time*/) {}
  // A backlog is what a live split already holds when it is read. None of it may be late, whatever the
  // lateness, so from now on the split's watermark goes no further than the promises made after this call.
  // Call it again for a backlog that follows at once. No backlog is saved in a checkpoint.
  virtual void begin_backlog(SplitId /*split*/) {}
  // Like promise(), for a backlog that several splits share, so that this one may have no event in it.
  virtual void limit_backlog(SplitId /*split*/, EventTime /*time*/) {}
  // The last message of the backlog has been returned.
  virtual void end_backlog(SplitId /*split*/) {}
  // The watermark stands still until then, and no idle record is written. Events that arrive meanwhile do not
  // count as disorder. This gives producers time to come back after an outage. A later call can only extend
  // it.
  virtual void hold_time_until(ProcessingTime /*until*/) {}

  // Messages that were never read no longer exist. `what` is a sentence that names them. Throws Failure,
  // unless the user gave --skip-missing: then the feed goes on with the oldest that it has.
  virtual void report_missing(std::string_view what) { warn(what); }

  // For prefetching: a message of that split is about to come.
  virtual void expect(SplitId /*split*/) const {}
  // A feed that is long in open() calls this now and then, so that its progress() can be shown.
  virtual void still_opening() {}
  // A line for stderr.
  virtual void warn(std::string_view message) = 0;

 private:
  SplitId added_ = 0;
};

class Feed {
 public:
  enum class Result {
    kMessage,
    kNothingYet,  // Wait for descriptors() or deadline(), then ask again.
    kFinished,
  };

  virtual ~Feed() = default;

  // Before open(): messages need not be forwarded with their keys and headers.
  virtual void omit_envelopes() {}

  // These three are asked before `start` is written, so they must neither fail nor wait.
  // Whether it goes on without end, as Kafka without --to and --follow do.
  virtual bool is_endless() const = 0;
  // Whether it can go on from a saved position. A pipe cannot.
  virtual bool is_rereadable() const = 0;
  // Whether it wants commit().
  virtual bool commits() const { return false; }
  // If so, what tells its cluster from others, such as the list of brokers.
  virtual std::string cluster() const { return {}; }

  // If so, where it ends. Nothing if it runs on.
  struct End {
    std::optional<EventTime> time;  // It leaves out the messages that were produced from then on.
    bool is_offset = false;         // It leaves out some that exist already.
  };
  virtual std::optional<End> end() const { return std::nullopt; }

  // The least lateness for live input, if the user gives none.
  virtual Duration least_lateness() const { return kLiveLateness; }

  // Before open(): the same for every list of one cluster's brokers, or empty for files. Throws Failure.
  virtual std::string read_cluster_id(FeedListener& /*listener*/) { return {}; }
  // After that: see CheckpointOrigin.
  virtual std::vector<std::string> topics() const { return {}; }
  // Before open(), for a feed that commits: the claims that were committed with the offsets. Throws Failure.
  virtual std::set<std::string> read_claims(FeedListener& /*listener*/) { return {}; }
  // Before open(): the end that it finds is for good, so it must not stop short of what cannot be read yet.
  virtual void wait_for_all() {}
  // Before open(): read on to the end that this run was given, rather than to that of the saved position.
  virtual void renew_end() {}

  // Whether next() never looks at the run's event maker, so that it may be called while that is at work.
  virtual bool reads_without_maker() const { return false; }

  // Before open(), and before anything is written: notes what there is to read, so that a later change to it
  // cannot pass unnoticed. Never waits. Throws Failure.
  virtual void measure() {}
  // Connects, and adds the splits known so far. `position` is what save() wrote, if a checkpoint is resumed.
  // `listener` outlives the feed's use. Throws Failure. A long wait should end when io::stop_requested().
  virtual void open(FeedListener& listener, StateReader* position) = 0;

  // Never waits. `message` is the same object at every call, so fields that do not change need not be set
  // again. Throws Failure.
  virtual Result next(formats::Message& message, SplitId& split) = 0;
  // Right after a message: see formats::Reader. They are of the same split, and count as returned.
  virtual std::size_t following_lines(std::span<std::string_view> /*lines*/) { return 0; }
  virtual std::span<const int> descriptors() const { return {}; }
  virtual std::optional<ProcessingTime> deadline() const { return std::nullopt; }

  // The position just after the last message that next() returned.
  virtual void save(StateWriter& position) const = 0;
  // Every message before `position`, which save() wrote, is safe: in a complete checkpoint, or without
  // checkpoints written out. Comes about once a second, and at the end with `last`, which should wait.
  // `claim` is a word to commit with the offsets.
  virtual void commit(StateReader& /*position*/, std::string_view /*claim*/, bool /*last*/) {}
  // What commit() would do at this position, for a sink that can do so in one transaction with the results.
  // A copy of the pipeline then needs no checkpoint in order to go on exactly. Empty if there is nothing.
  virtual std::string offsets_for_sink(std::string_view /*claim*/) const { return {}; }

  // The user has interrupted. From now on next() gives only the messages that would otherwise be lost, such
  // as those already taken from a pipe. Returns false if there can be none.
  virtual bool drain() { return false; }

  // These two are for telling the user what holds time back. The name is like "topic orders, partition 3".
  virtual std::string name_of(SplitId /*split*/) const { return description(); }
  // Why a split is not caught up, if the feed knows: "a transaction is open at offset 17".
  virtual std::string why_behind(SplitId /*split*/) const { return {}; }

  // For --describe: "Kafka topic orders, 3 partitions". Asked after reading.
  virtual std::string description() const = 0;

  // Whether it has read a pipe to its end, and that was not empty.
  virtual bool has_bytes_from_pipe() const { return false; }

  // For the progress line, in bytes or in messages. Nothing if the total is not known.
  struct Progress {
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    bool in_bytes = true;
  };
  virtual std::optional<Progress> progress() const { return std::nullopt; }

  // For --metrics: tells how many offsets are left to read in each partition, as far as that is known.
  using LagVisitor =
      std::function<void(const std::string& topic, std::int32_t partition, std::int64_t messages)>;
  virtual void measure_lag(const LagVisitor& /*visit*/) const {}
};

}  // namespace ep::source

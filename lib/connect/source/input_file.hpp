// One of a source's files or pipes: its messages, its splits and its position.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connect/formats/file_reader.hpp"
#include "connect/source/events/event_maker.hpp"
#include "connect/source/feed.hpp"
#include "connect/source/partitions.hpp"

namespace ep::source {

class InputFile {
 public:
  // What all the files of a run have in common.
  struct Context {
    FeedListener* listener = nullptr;
    formats::ReadOptions reading;
    bool follow = false;
    bool checkpoints = false;
    bool has_several = false;
    // Watermarks follow the events, so each partition of a dump needs a split. Otherwise they follow the
    // plan.
    bool has_lateness = false;
  };

  // `context` outlives it.
  InputFile(std::string path, const Context& context)
      : path_(std::move(path)), name_(path_ == "-" ? "stdin" : path_), context_(context) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  // measure() comes first, then begin() or restore(). They throw Failure if the file cannot be read, or has
  // changed.
  virtual void measure() = 0;
  virtual void begin() = 0;
  virtual void restore(StateReader& in) = 0;
  // After begin(): calls `visit` with a reader of its own, for what only the file as a whole can tell. A pipe
  // has none.
  using Surveyor = std::function<void(formats::FileReader&)>;
  virtual void survey(const Surveyor& visit) = 0;
  virtual void save(StateWriter& out) const = 0;

  virtual bool is_open() const { return true; }
  virtual void open() {}
  // Pass the same message each time, and a new one after another file has used it. Throws Failure.
  virtual formats::Status next(formats::Message& message, SplitId& split) = 0;
  virtual std::size_t following_lines(std::span<std::string_view> /*lines*/) { return 0; }
  // After next() has said kWait: whether it has something to say again. If so, the listener has been told
  // that the file is not caught up.
  virtual bool poll() = 0;

  // The reader of the last message, or null if it has been closed.
  virtual const formats::FileReader* reader() const = 0;
  virtual std::uint64_t size() const { return 0; }
  virtual std::uint64_t bytes_read() const { return 0; }
  // Of a pipe, and otherwise negative.
  virtual int descriptor() const { return -1; }
  // A pipe reads no more bytes, so that next() gives only what has been read.
  virtual void stop() {}

  // Finds the times of a backlog, if that is due. Returns whether it has.
  virtual bool look_ahead() { return false; }
  // How far in event time it is known to be.
  EventTime time() const { return time_; }
  // How many of the next `most` messages can be read before a prescan has found one of `time` or later.
  virtual std::uint64_t count_before(EventTime /*time*/, std::uint64_t most) const { return most; }
  std::uint64_t messages_read() const { return messages_; }
  bool is_finished() const { return finished_; }
  // Whether it had ended in the middle of a line when it was last read.
  bool awaits_rest() const { return rest_due_ && rest_due_->after_messages == messages_; }
  bool has_bytes_from_pipe() const { return has_bytes_from_pipe_; }
  const std::string& path() const { return path_; }
  const std::string& name() const { return name_; }
  std::string description() const { return reader() != nullptr ? reader()->description() : description_; }
  // "orders.dump, partition 3", or nothing if the split is another file's.
  std::optional<std::string> name_of(SplitId split) const;

 protected:
  SplitId split_of(const formats::Message& message) {
    return message.partition && context_.has_lateness ? *partition_of(message).split : split_;
  }
  // The partition has a split afterwards.
  Partitions::Partition& partition_of(const formats::Message& message);
  void give_split(Partitions::Partition& partition);
  template <typename Visit>
  void for_each_split(Visit visit) {
    visit(split_);
    partitions_.for_each([&](const Partitions::Partition& partition) {
      if (partition.split) visit(*partition.split);
    });
  }
  void set_caught_up(bool caught_up);
  // The file counts as caught up, unless it ends in the middle of a line.
  void note_read_to_end(ProcessingTime written_at);
  bool is_wait_for_rest_over() const;
  void finish();
  FeedListener& listener() const { return *context_.listener; }

  std::string path_;
  std::string name_;
  const Context& context_;
  SplitId split_ = 0;
  Partitions partitions_;
  std::uint64_t messages_ = 0;
  EventTime time_ = kBeginningOfTime;
  bool caught_up_ = false;
  bool finished_ = false;
  bool has_bytes_from_pipe_ = false;
  std::string description_;

 private:
  struct RestDue {
    std::uint64_t after_messages = 0;
    ProcessingTime time;
  };
  std::optional<RestDue> rest_due_;
};

}  // namespace ep::source

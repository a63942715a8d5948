// One of a source's files or pipes: its messages, its lanes and its position.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connect/formats/file_reader.hpp"
#include "connect/source/feed.hpp"
#include "connect/source/look_ahead.hpp"

namespace ep::source {

class InputFile {
 public:
  // What all the files of a run have in common.
  struct Context {
    FeedListener* listener = nullptr;
    formats::ReadOptions reading;
    bool follow = false;
    bool checkpoints = false;
    // Watermarks follow the events, so each partition of a dump needs a lane. Otherwise they follow the
    // forecast.
    bool has_lateness = false;
  };

  // `context` outlives it.
  InputFile(std::string path, const Context& context) : path_(std::move(path)), context_(context) {}

  // measure() comes first, then begin() or restore(). They throw Failure if the file cannot be read, or has
  // changed.
  void measure();
  void begin();
  void restore(StateReader& in);
  void look_ahead(EventMaker& maker, const LookAhead& wanted);

  // Until it is opened, and once it is finished, a regular file takes no descriptor and next to no memory.
  void open();
  bool is_open() const { return reader_ != nullptr; }
  bool is_finished() const { return finished_; }

  // Pass the same message each time, and a new one after another file has used it. Throws Failure.
  formats::Status next(formats::Message& message, Lane& lane);
  // Reads no more bytes, so that next() gives only what has been read.
  void stop() { bytes_->stop(); }
  // Bytes that were read, but are not a whole record.
  std::size_t bytes_left_over() const { return reader_->input().bytes().size(); }

  // How far in event time it is known to be.
  EventTime time() const { return time_; }
  std::uint64_t messages_read() const { return messages_; }
  bool is_pipe() const { return is_pipe_; }
  bool is_compressed() const { return is_compressed_; }
  int descriptor() const { return file_->descriptor(); }
  std::uint64_t size() const { return extent_.size(); }
  std::uint64_t bytes_read() const { return finished_ ? size() : is_open() ? bytes_->done() : 0; }
  const std::string& name() const { return name_; }
  std::string description() const { return is_open() ? reader_->description() : description_; }
  bool is_dump() const { return is_open() && reader_->is_dump(); }

  void save(StateWriter& out) const;

 private:
  void open_file();
  void close_file();
  void start_reader();
  formats::Status next_or_reopen(formats::Message& message);
  void allow_for_missing_part();
  void advance_forecast();
  Lane lane_of(const formats::Message& message);
  void give_lane(Partitions::Partition& partition);
  void set_caught_up(bool caught_up);
  void finish();
  std::uint64_t identity(Extent extent) const;

  std::string path_;
  std::string name_;
  const Context& context_;
  bool is_pipe_ = false;
  bool is_compressed_ = false;
  Extent extent_;
  std::uint64_t head_ = 0;      // For noticing a change while it is read.
  std::uint64_t identity_ = 0;  // For noticing one between runs.
  std::string description_;

  std::optional<io::File> file_;
  FileBytes* bytes_ = nullptr;  // The reader owns it.
  std::unique_ptr<formats::FileReader> reader_;
  bool finished_ = false;
  bool caught_up_ = false;

  Lane lane_ = 0;
  Outlook outlook_;
  std::optional<Lane> exhausted_lane_;  // The last message was its last.
  std::uint64_t messages_ = 0;
  EventTime time_ = kBeginningOfTime;
};

}  // namespace ep::source

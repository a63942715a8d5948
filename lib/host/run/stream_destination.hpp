// Writes a stream to a file or a pipe, for the next tool to read.
#pragma once

#include "connect/io/writer.hpp"
#include "core/stream/wire.hpp"
#include "host/run/destination.hpp"
#include "host/run/stream_exit.hpp"

namespace ep::run {

// How long a FIFO's reader that is started together with us may take to open it.
inline constexpr Duration kTimeToConnect = std::chrono::seconds{1};

class StreamDestination final : public Destination {
 public:
  explicit StreamDestination(io::File file) : writer_(std::move(file)) {}

  void begin(const std::optional<Control>& start) override;
  void activate(const std::optional<Control>& start) override;
  void abandon() override;
  void write(const Event& event) override {
    records_.append(writer_.buffer(), event);
    writer_.flush_if_full();
    has_events_ = true;
  }
  void write(const Control& control) override;
  void write_lines(std::string_view lines) {
    writer_.buffer().append(lines);
    writer_.flush_if_full();
    has_events_ |= !lines.empty();
  }
  void flush() override { writer_.flush(); }
  void close() override;
  bool is_stdout() const override { return writer_.file().is_stdout(); }

 private:
  void write_start(const std::optional<Control>& start);

  io::Writer writer_;
  RecordWriter records_;
  StreamExit exit_;
  bool is_active_ = false;
  bool has_events_ = false;
  std::optional<Ending> ending_;
};

// A side output that is a regular file is read later, so it takes no part in this run's checkpoints.
inline bool is_archive(const io::File& file) { return file.is_regular() && !file.is_stdout(); }

// The `start` for one of several outputs. Two branches may hold tools with the same flags, which must not
// share their saved state.
std::optional<Control> branch_start(std::optional<Control> start, std::size_t branch);

// Tells the reader of an output that no stream will come, since it would take silence for an empty input.
// Writes only to a pipe, or to a stdout that holds nothing yet and is no terminal.
void announce_failure(const std::string& path);

// Prepares a side file: creates it, and empties it or, for a resumed run, goes on after its last whole
// record, short of any `end`. Returns whether anything was kept. Does nothing to a pipe.
bool empty_or_continue(io::File& file, const std::optional<Control>& start);

}  // namespace ep::run

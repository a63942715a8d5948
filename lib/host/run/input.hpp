// One input of a tool: its records, and where it stands in the stream protocol.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "connect/io/line_reader.hpp"
#include "core/stream/wire.hpp"
#include "host/run/runtime.hpp"

namespace ep::run {

class Input {
 public:
  enum class Next { kEvent, kControl, kBlock, kNeedsBytes, kEndOfFile };

  Input(const Settings& settings, std::size_t index, io::File file, const json::Projection& projection,
        Runtime& runtime);

  // Reads once, so the descriptor should be ready. Throws Failure if a file has shrunk under us.
  void fill();
  io::LineReader& lines() { return lines_; }
  int descriptor() const { return lines_.file().descriptor(); }

  // Looks at the first record, and takes it if it is `start`. Returns false if more bytes are needed.
  bool read_opening();
  // Gives up waiting for that record.
  void open_as_plain() { is_assumed_plain_ = !std::exchange(opened_, true); }
  bool is_assumed_plain() const { return is_assumed_plain_; }
  bool opened() const { return opened_; }
  // Nothing for plain JSON Lines.
  const std::optional<Control>& start() const { return start_; }
  // Makes this input look like one without checkpoints.
  void ignore_checkpoints();
  bool ignores_checkpoints() const { return ignores_checkpoints_; }

  // The next record among the bytes read so far. Rejects those that are neither event nor control.
  Next next();
  // From now on, next() takes a line that announces a block of a channel for that.
  void expect_blocks() { expects_blocks_ = true; }
  // For an event of such a block. Rejects it, as next() would have its line, and returns false if it is bad.
  bool accept(Event& event);
  void count_record_of_block() { lines_.skip_lines(1); }
  const Event& event() { return parser_.event(); }
  const Control& control() const { return parser_.control(); }

  // Whether more than blank space has been read and not taken.
  bool has_unread() const;
  bool saw_end_of_file() const { return lines_.saw_end(); }
  const io::File& file() const { return lines_.file(); }
  // As if the records of each block had been lines.
  std::uint64_t line_number() const { return lines_.line_number() - blocks_; }
  std::size_t index() const { return index_; }
  const std::string& label() const { return label_; }
  bool has_only_rejections() const { return has_rejected_ && !has_had_event_; }

 private:
  // kNeedsBytes if the line held no record.
  Next parse(const io::Line& line);
  void reject(const io::Line& line, std::string_view cause);
  void reject_as_too_long(const io::Line& line);
  void refuse_other_formats() const;

  const Settings& settings_;
  std::size_t index_;
  std::string label_;
  Runtime& runtime_;
  io::LineReader lines_;
  std::uint64_t size_at_start_;  // Of a regular file, else 0.
  RecordParser parser_;
  bool has_rejected_ = false;
  bool has_had_event_ = false;
  bool opened_ = false;
  bool is_assumed_plain_ = false;
  bool expects_blocks_ = false;
  std::uint64_t blocks_ = 0;
  bool ignores_checkpoints_ = false;
  std::optional<Control> start_;
};

}  // namespace ep::run

// Stands in for a sink where a stream with automatic checkpoints leaves ep's tools, so that they complete and
// the source commits what has been written there.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "connect/io/file.hpp"
#include "host/recovery/sink_checkpoints.hpp"

namespace ep::run {

class StreamExit {
 public:
  void begin(const std::optional<Control>& start);
  // Call once all before checkpoint `id` has been written to `file`.
  void on_checkpoint(const io::File& file, std::uint64_t id);
  // Call after `end`. Waits until the reader is known.
  void on_end(const io::File& file, bool has_events);
  // Call after that, once the file is closed.
  void on_closed(Ending ending);

 private:
  // A reader that has failed, or has yet to start, is not taken for another program.
  void decide(const io::File& file, bool may_wait);
  void stand_in(const io::File& file, const CheckpointOrigin& origin);
  void save();
  bool may_gain_sink() const { return unsaved_ && *unsaved_ < first_to_save_; }
  bool has_no_sink_behind(Ending ending) const;  // Waits for one to turn up.
  bool has_program_written() const;
  void miss_former_sink() const;

  std::optional<CheckpointOrigin> undecided_;
  std::optional<CheckpointOrigin>
      superseded_;                        // A sink behind the other program took part in an earlier run.
  std::set<std::string> unproven_pipes_;  // From the other program to our tools, if no run has used it yet.
  std::optional<recovery::SinkCheckpoints> checkpoints_;
  std::optional<std::uint64_t> unsaved_;
  std::uint64_t first_to_save_ = 0;  // Unless the stream ends before it.
  bool is_reader_gone_ = false;
};

}  // namespace ep::run

// Keeps a tool from touching its files when the pipeline is wrong: when a tool before it reads or writes one
// of them, or any command has failed. Tools learn of those before them through the notes that they leave on
// their pipes, and of the others through /proc.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connect/io/pipe_note.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

class OutputGuard {
 public:
  OutputGuard(const Settings& settings, bool writes_stdout);
  OutputGuard(const OutputGuard&) = delete;
  ~OutputGuard();

  // Throws UsageError if the tool's own inputs and outputs overlap.
  void check_own_files() const;
  // The tool will write `start` to its outputs. Call before the first exchange_notes().
  void note_writes_start() { writes_start_ = true; }
  // Reads the notes of the tools before this one, and leaves its own for the next. A writer's note is final
  // by the time of its first record after `start`. Throws UsageError if an output is one of their files.
  void exchange_notes();
  // The same check for any program upstream that is still running. It is slower, so do it once.
  void check_running_programs() const;
  // The tool has accepted its input's `start`, or found that there is none.
  void note_begun();
  // Waits for the commands after this one to start, if any file is at stake. Throws Failure or
  // io::StdoutClosed if one has failed, and UsageError if one writes what this tool or an earlier one reads.
  void check_downstream() const;
  // If the stream branches here, or in another program after this tool, waits for every branch to start.
  void await_branches() const;

  // Throws Failure if a tool before this one has failed. A stream says that by itself; plain JSON Lines
  // cannot.
  void check_upstream_status();
  // Whether a tool before this one has failed for a wrong command.
  bool follows_misuse();
  // The input has ended without a record. A command that is misspelt or fails at once looks the same, so this
  // throws Failure if an output holds data and nothing vouches for the input.
  void check_empty_input(bool is_vouched_for);
  // After the `end` of that input: whether a command before it wrote nothing, or rejected everything.
  bool is_unproven(const InputSpec& input);
  // Tells the next tool what to make of this one's output.
  void announce(io::PipeNote::Verdict verdict);

  // Whether a tool before this one keeps its rejected records in the same file.
  bool shares_errors_file() const;

 private:
  void read_notes();
  std::vector<std::string> outputs_and_errors() const;
  io::PipeNote own_note() const;
  void leave_notes() const;
  bool writes_files() const;
  void refuse_any_of(const io::FileIds& files, std::string_view use) const;

  struct InputPipe {
    std::string label;
    std::optional<io::PipeNote> note;
  };

  const Settings& settings_;
  std::vector<std::string> outputs_;         // Without --errors.
  std::map<std::string, InputPipe> inputs_;  // By the id of the pipe.
  std::vector<std::string> pipes_;           // The outputs that are pipes, and must have a reader.
  bool marks_stdin_ = false;
  bool writes_start_ = false;
  io::FileIds read_;
  io::PipeNote upstream_;  // The files in all the notes.
  io::PipeNote::Verdict verdict_ = io::PipeNote::Verdict::kSound;
};

// Whether the tool, and each tool before it, reads regular files or such tools. Unless its `start` says that
// it is live, the stream is then finite.
bool reads_only_files(const Settings& settings);

// For a tool that has failed before it had a guard, as on a usage error.
void announce_on_stdout(io::PipeNote::Verdict verdict);

}  // namespace ep::run

// What a tool tells the tool that reads its pipe, apart from the stream.
//
// None of this can go into the pipe itself: a stream must be the same on every run and every machine, plain
// JSON Lines has no room for it, and a wrong command must print nothing. The writer may also be gone before
// its reader has started. So the note is a small file in shared memory, named after the pipe.
#pragma once

#include <optional>
#include <string>

#include "connect/io/overlap.hpp"

namespace ep::io {

struct PipeNote {
  enum class Verdict {
    kSound,
    kUnproven,  // A tool rejected every record, or another program closed its pipe without a byte.
    kFailed,
    kMisused,  // It failed, and a restart would not help.
    kUnknown,  // The note was handed past another program, for which it cannot vouch.
  };

  Verdict verdict = Verdict::kSound;
  bool is_finite = false;  // All that the writer has comes from regular files.
  bool has_start = false;  // The writer puts a `start` record into this pipe.
  // The files of the writer and of all the tools before it.
  FileIds read;
  FileIds written;
  FileIds error_files;
};

// The id of the pipe or FIFO at `path`, or nothing if it is neither. "-" stands for `standard_descriptor`.
std::optional<std::string> pipe_id(const std::string& path, int standard_descriptor);

// These report no failure. A reader that finds no note takes the writer for a program that is not ours.
void leave_note(const std::string& pipe, const PipeNote& note);
std::optional<PipeNote> find_note(const std::string& pipe);
void remove_note(const std::string& pipe);

// A question to the tool that reads `pipe` from another program: did that program write anything?
void ask_whether_empty(const std::string& pipe);
void answer_empty(const std::string& pipe);
// Withdraws the question.
bool take_answer_empty(const std::string& pipe);

// Removes the old notes whose reader was not one of our tools.
void remove_stale_notes();

}  // namespace ep::io

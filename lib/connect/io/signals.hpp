// Ctrl-C and SIGTERM. The first asks a tool to finish in good order; the second ends it at once.
#pragma once

#include <chrono>

namespace ep::io {

// Also ignores SIGPIPE and SIGXFSZ, so that a failed write is an error that can be reported.
void catch_stop_signals();

bool stop_requested();

// Becomes readable at the first signal, so that a poll() cannot miss it.
int stop_descriptor();

// Sleeps, but not past a stop.
bool is_stopped_within(std::chrono::milliseconds pause);

// If a stop was requested, dies of that signal, as the shell expects. Else returns.
void die_if_stopped();

// Lives during one write(2) that a reader could hold up. After a stop, the tool dies of its signal once such
// writes have made no progress for five seconds, since it could never finish in good order.
class BlockingWrite {
 public:
  BlockingWrite();
  BlockingWrite(const BlockingWrite&) = delete;
  ~BlockingWrite();
};

}  // namespace ep::io

// Shows how a long replay is getting on, in one line of the terminal.
#pragma once

#include <string>

#include "connect/source/feed.hpp"
#include "core/base/time.hpp"

namespace ep::source {

// "120 MiB of 480 MiB (25%), 60 MiB/s, 6s left". `rate` is for each second.
std::string describe_progress(Feed::Progress progress, double rate);

// Does nothing unless stderr is a terminal.
class ProgressLine {
 public:
  explicit ProgressLine(ProcessingTime now);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // `activity` is a literal: "reading". The rate is measured since it last changed.
  void update(std::string_view activity, const Feed& feed, ProcessingTime now);
  void clear();

 private:
  bool enabled_;
  bool shown_ = false;
  ProcessingTime due_;
  std::string_view activity_;
  ProcessingTime began_;
  std::uint64_t done_before_ = 0;
};

}  // namespace ep::source

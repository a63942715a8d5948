// Leaves the receipts of a sink whose messages a host delivers. They tell readers how far it has got.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connect/kafka/config.hpp"
#include "core/base/error.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

// No result depends on it, so a failure is a warning.
class ProgressReporter {
 public:
  struct Options {
    Config config;
    std::string group;
    std::string topic;
    std::vector<std::string> inputs;  // The topics that the pipeline reads.
    Warn warn;
  };

  virtual ~ProgressReporter() = default;

  // Call this before any message is delivered, so that readers know of the writer, and that it is running.
  virtual void begin() = 0;
  // All older results are in the topic. Does not wait.
  virtual void report(EventTime watermark) = 0;
};

std::unique_ptr<ProgressReporter> make_progress_reporter(ProgressReporter::Options options);

}  // namespace ep::kafka

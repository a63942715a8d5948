// Keeps a source's event time from passing that of the pipelines which write its topics. A live source asks
// for theirs twice a second, on a thread of its own.
#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "connect/kafka/writers.hpp"

namespace ep::kafka {

class WriterWatch {
 public:
  // Time may go this far, once all has been read that the topics held at `known_at`.
  struct Limit {
    EventTime time = kEndOfTime;
    ProcessingTime known_at;
  };

  // Waits for the first answer. No writer holds time more than `most_lag` behind the clock.
  WriterWatch(const Subscription& subscription, bool is_live, std::optional<Duration> most_lag, Warn warn);

  Limit limit() const;
  // Says when a writer begins to hold time far back, and when that is over. `wanted` is where the run would
  // take time otherwise.
  void report(ProcessingTime wanted);

 private:
  void ask(const std::stop_token& stop);

  Writers writers_;
  std::optional<Duration> most_lag_;
  Warn warn_;
  std::optional<std::string> reported_topic_;

  mutable std::mutex mutex_;  // Guards the next two.
  std::optional<Writer> slowest_;
  Limit limit_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace ep::kafka

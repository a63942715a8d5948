// Keeps asking the brokers where the partitions end, on a thread of its own. A fetch is just as silent when a
// broker is down or a backlog is on its way as when there is nothing to read, so idleness needs this proof.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "connect/kafka/selection.hpp"
#include "connect/kafka/topic.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

class Monitor {
 public:
  // One round of questions that every leader has answered.
  struct Report {
    Offsets ends;  // Of every chosen partition, including those that are new.
    ProcessingTime asked_at;
    ProcessingTime expires_at;
    std::uint64_t connection_failures = 0;
  };

  Monitor(const Topic& topic, PartitionChoice choice, Partition count);
  ~Monitor();

  // Null unless the last round succeeded just now, and no connection has failed since it began.
  std::shared_ptr<const Report> fresh_report(ProcessingTime now) const;
  // Of the last round.
  Error error() const;

 private:
  void run();
  Error ask(bool count_again, Report& report);

  const Topic& topic_;
  PartitionChoice choice_;
  Partition count_;

  mutable std::mutex mutex_;  // Guards the next three.
  std::shared_ptr<const Report> report_;
  Error error_ = kNoError;
  bool stopping_ = false;
  std::condition_variable stop_;
  std::thread thread_;
};

}  // namespace ep::kafka

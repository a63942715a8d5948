// Keeps asking the brokers where the partitions end, on a thread of its own. A fetch is just as silent when a
// broker is down or a backlog is on its way as when there is nothing to read, so idleness needs this proof.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "connect/kafka/subscription.hpp"
#include "core/base/time.hpp"

namespace ep::kafka {

// How long producers may take to come back after an outage, however long that was.
inline constexpr std::chrono::seconds kLongestReconnect{12};

class Monitor {
 public:
  // One round of questions that every leader has answered.
  struct Report {
    Offsets ends;  // Of every chosen partition, including those that are new.
    ProcessingTime asked_at;
    ProcessingTime expires_at;
    std::uint64_t connection_failures = 0;
  };

  struct Status {
    std::shared_ptr<const Report> latest;  // Both are null before the first.
    std::shared_ptr<const Report> older;   // The newest that was asked for kBacklogAge before `latest`.
    // The latest report was made just now, and no connection has failed since it was begun.
    bool is_current = false;
    // A round has failed, or is long overdue. This process may also have been suspended.
    bool is_outage = false;
    Error error = kNoError;  // Of the last round.
    // Time is to stand until then, since producers may not be back from an outage or a change of leader.
    ProcessingTime hold_until;
    // Grows after each outage, and when a partition gets shorter. The topic may then be another.
    std::uint64_t interruptions = 0;
  };

  // `is_after_outage`: one of unknown length has just ended. The smaller a live source's `lateness`, the more
  // often it asks. A finite read has none, and only needs to learn of outages.
  Monitor(const Subscription& subscription, Partitions partitions, bool is_after_outage,
          std::optional<Duration> lateness);
  ~Monitor();

  Status status(ProcessingTime now) const;
  // Those whose leaders did not answer the last round, if that is known.
  Partitions unreachable() const;

 private:
  void run();
  Error ask(bool list_again, Report& report);
  void wait_for_producers_to_move();
  void accept(std::shared_ptr<const Report> report);
  bool is_outage(ProcessingTime now) const;

  const Subscription& subscription_;
  Partitions partitions_;
  bool is_live_;
  bool is_quiet_ = false;
  Duration busy_pause_;   // Between rounds,
  Duration quiet_pause_;  // and while no partition grows.
  Duration pause_;
  Offsets last_ends_;
  Subscription::Leaders leaders_;
  // The spell for which changes of leader have last held time back.
  ProcessingTime moves_began_at_;
  ProcessingTime moves_end_at_;

  mutable std::mutex mutex_;  // Guards all up to stop_.
  std::deque<std::shared_ptr<const Report>> reports_;
  Status status_;
  Partitions unreachable_;
  ProcessingTime confirmed_at_;
  ProcessingTime overdue_at_;
  bool stopping_ = false;
  std::condition_variable stop_;
  std::thread thread_;
};

}  // namespace ep::kafka

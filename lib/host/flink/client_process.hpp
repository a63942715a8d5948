// The Java process that submits a job and follows it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "host/flink/connection.hpp"

namespace ep::flink {

class ClientProcess {
 public:
  // Its other statuses are 0 and 1.
  static constexpr int kExitStopped = 5;

  // Throws UsageError if Java, Flink or our jar is missing.
  ClientProcess(const std::string& job_spec, bool hosts_cluster);
  ClientProcess(const ClientProcess&) = delete;
  // Cancels the job, unless it has ended or is detached.
  ~ClientProcess();

  // What the workers send to the caller. It ends when the client does.
  FrameReader& frames() { return frames_.value(); }
  // Asks it to stop the job, with a savepoint if the job has checkpoints.
  void stop();
  // Returns its exit status.
  int wait();

 private:
  pid_t pid_ = -1;
  std::optional<io::File> commands_;
  std::optional<FrameReader> frames_;
};

}  // namespace ep::flink

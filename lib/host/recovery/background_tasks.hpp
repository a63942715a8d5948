// Runs tasks in order on a thread of its own, so that no result has to wait for the disk.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace ep::recovery {

// Once a task has thrown, no later one runs, and each call throws that exception.
class BackgroundTasks {
 public:
  BackgroundTasks() = default;
  BackgroundTasks(const BackgroundTasks&) = delete;
  // Finishes the tasks that were added.
  ~BackgroundTasks();

  // `bytes` is the memory that the task holds. Waits only if the disk has fallen far behind.
  void add(std::function<void()> run, std::size_t bytes = 0);
  // Waits until every task is done.
  void wait();

 private:
  struct Task {
    std::function<void()> run;
    std::size_t bytes;
  };

  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;  // The first may be running.
  std::size_t bytes_ = 0;
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace ep::recovery

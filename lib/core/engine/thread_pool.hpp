// Threads that help with loops whose iterations are independent.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace ep {

class ThreadPool {
 public:
  // `threads` counts the caller, so a pool of one starts no thread. The others start when first needed.
  explicit ThreadPool(std::size_t threads = 1) : size_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ~ThreadPool();

  // The pool of one, which every thread may use.
  static ThreadPool& none();

  std::size_t size() const { return size_; }

  // Calls `task(i)` for every i below `count`, here and on any idle thread, and returns when all calls have.
  // If several throw, the exception of the lowest i is rethrown. Several threads may call this at once.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  struct Loop {
    const std::function<void(std::size_t)>& task;
    std::size_t count;
    std::size_t started = 0;
    std::size_t finished = 0;
    std::size_t failed_at = 0;
    std::exception_ptr failure;
    std::condition_variable all_finished;
  };

  void start_threads();
  void work();
  void run_next(Loop& loop, std::unique_lock<std::mutex>& lock);

  const std::size_t size_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<Loop*> loops_;  // Those with iterations that nobody has started.
  std::vector<std::thread> threads_;
  bool has_started_ = false;
  bool is_closing_ = false;
};

// How many of `events` each task should get, for at most `tasks` tasks that are each worth waking a thread.
inline std::size_t run_length(std::size_t events, std::size_t tasks) {
  constexpr std::size_t kShortest = 128;
  return std::max((events + tasks - 1) / tasks, kShortest);
}

}  // namespace ep

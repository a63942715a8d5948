// Threads that help with loops whose iterations are independent.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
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

// Cuts a list into runs for at most `tasks` tasks, each long enough to be worth waking a thread.
class Runs {
 public:
  Runs(std::size_t items, std::size_t tasks)
      : items_(items), length_(std::max((items + tasks - 1) / tasks, kShortest)) {}

  std::size_t count() const { return (items_ + length_ - 1) / length_; }
  std::size_t length() const { return length_; }

  template <typename List>
  auto of(List& list, std::size_t run) const {
    return std::span{list}.subspan(run * length_, std::min(length_, items_ - run * length_));
  }

 private:
  static constexpr std::size_t kShortest = 128;

  std::size_t items_;
  std::size_t length_;
};

}  // namespace ep

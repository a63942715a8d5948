#include "core/engine/thread_pool.hpp"

#include <system_error>
#include <utility>

namespace ep {

ThreadPool& ThreadPool::none() {
  static ThreadPool pool;
  return pool;
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock{mutex_};
    is_closing_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (size_ == 1 || count <= 1) {
    for (std::size_t i = 0; i < count; ++i) task(i);
    return;
  }
  Loop loop{task, count};
  std::unique_lock lock{mutex_};
  if (!std::exchange(has_started_, true)) start_threads();
  loops_.push_back(&loop);
  has_work_.notify_all();
  while (loop.started < count) run_next(loop, lock);
  loop.all_finished.wait(lock, [&] { return loop.finished == count; });
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::start_threads() {
  try {
    while (threads_.size() + 1 < size_) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    // Ignored: with fewer threads the work only takes longer.
  }
}

void ThreadPool::work() {
  std::unique_lock lock{mutex_};
  while (true) {
    has_work_.wait(lock, [&] { return is_closing_ || !loops_.empty(); });
    if (is_closing_) return;
    run_next(*loops_.front(), lock);
  }
}

void ThreadPool::run_next(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const std::size_t index = loop.started++;
  if (loop.started == loop.count) std::erase(loops_, &loop);
  lock.unlock();
  std::exception_ptr failure;
  try {
    loop.task(index);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure && (!loop.failure || index < loop.failed_at)) {
    loop.failure = failure;
    loop.failed_at = index;
  }
  if (++loop.finished == loop.count) loop.all_finished.notify_one();
}

}  // namespace ep

#include "host/recovery/background_tasks.hpp"

#include "core/base/size.hpp"

namespace ep::recovery {
namespace {

constexpr std::size_t kMostWaitingTasks = 32;
constexpr std::size_t kMostWaitingBytes = 64 * kMiB;

}  // namespace

BackgroundTasks::~BackgroundTasks() {
  {
    const std::lock_guard lock{mutex_};
    is_closing_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void BackgroundTasks::add(std::function<void()> run, std::size_t bytes) {
  std::unique_lock lock{mutex_};
  changed_.wait(
      lock, [this] { return failure_ || (tasks_.size() < kMostWaitingTasks && bytes_ < kMostWaitingBytes); });
  if (failure_) std::rethrow_exception(failure_);
  tasks_.push_back({std::move(run), bytes});
  bytes_ += bytes;
  if (!thread_.joinable()) thread_ = std::thread{[this] { work(); }};
  changed_.notify_all();
}

void BackgroundTasks::wait() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return failure_ || tasks_.empty(); });
  if (failure_) std::rethrow_exception(failure_);
}

void BackgroundTasks::work() {
  std::unique_lock lock{mutex_};
  while (!failure_) {
    changed_.wait(lock, [this] { return is_closing_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const Task& task = tasks_.front();
    std::exception_ptr failure;
    lock.unlock();
    try {
      task.run();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    bytes_ -= task.bytes;
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace ep::recovery

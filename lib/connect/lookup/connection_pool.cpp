#include "connect/lookup/connection_pool.hpp"

#include <fmt/format.h>

#include <utility>

#include "connect/http/backoff.hpp"
#include "core/base/error.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::lookup {
namespace {

// How long a thread stays away from a server that had no room for it.
constexpr std::chrono::seconds kPauseWhenRefused{5};
constexpr std::chrono::milliseconds kIdleAfter{20};

}  // namespace

// A place in the window, for one try and the pause after it. The oldest exchange gets the next, since the
// output waits for it.
class ConnectionPool::Turn {
 public:
  Turn(ConnectionPool& pool, std::uint64_t sequence) : pool_(pool) {
    std::unique_lock lock{pool.mutex_};
    pool.awaiting_room_.insert(sequence);
    pool.has_room_.wait(lock, [&] {
      return pool.closed_ || (pool.window_.has_room() && *pool.awaiting_room_.begin() == sequence);
    });
    pool.awaiting_room_.erase(sequence);
    epoch_ = pool.window_.begin_try();
    if (pool.window_.has_room()) pool.has_room_.notify_all();
  }
  Turn(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock{pool_.mutex_};
    pool_.window_.end_try();
    if (!has_failed_) pool_.window_.on_answer();
    pool_.has_room_.notify_all();
  }

  void fail(bool is_overload) {
    const std::lock_guard lock{pool_.mutex_};
    has_failed_ = true;
    if (is_overload) pool_.window_.on_overload(epoch_);
  }

 private:
  ConnectionPool& pool_;
  CongestionWindow::Epoch epoch_ = 0;
  bool has_failed_ = false;
};

void ConnectionPool::submit(std::shared_ptr<Exchange> exchange) {
  exchange->sequence = submitted_++;
  std::unique_lock lock{mutex_};
  queue_.push_back(std::move(exchange));
  const bool needs_thread = queue_.size() > idle_threads_ && threads_.size() < options_.concurrency;
  lock.unlock();
  has_work_.notify_one();
  if (needs_thread) threads_.emplace_back([this, own = server_.make_connection(closed_)] { work(*own); });
}

bool ConnectionPool::wait_for(const Exchange& exchange, std::chrono::milliseconds timeout) {
  std::unique_lock lock{mutex_};
  awaited_ = &exchange;
  return has_answer_.wait_for(lock, timeout, [&] { return exchange.is_done; });
}

void ConnectionPool::close() {
  {
    const std::lock_guard lock{mutex_};
    closed_ = true;
  }
  has_work_.notify_all();
  has_closed_.notify_all();
  has_room_.notify_all();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

std::optional<std::string> ConnectionPool::take_outage() {
  const std::lock_guard lock{mutex_};
  return std::exchange(outage_, std::nullopt);
}

void ConnectionPool::work(Connection& connection) {
  bool is_open = false;
  while (std::shared_ptr<Exchange> exchange = next_exchange(connection)) {
    bool is_done = true;
    try {
      is_done = perform(*exchange, connection, is_open);
    } catch (...) {
      exchange->error = std::current_exception();
    }
    std::unique_lock lock{mutex_};
    exchange->is_done = is_done;
    if (exchange.get() == awaited_) has_answer_.notify_one();
    if (is_done) continue;
    queue_.push_front(std::move(exchange));
    has_work_.notify_one();
    lock.unlock();
    pause(kPauseWhenRefused);
  }
}

std::shared_ptr<Exchange> ConnectionPool::next_exchange(Connection& connection) {
  std::unique_lock lock{mutex_};
  ++idle_threads_;
  const auto is_needed = [&] { return closed_ || !queue_.empty(); };
  if (!has_work_.wait_for(lock, kIdleAfter, is_needed)) {
    lock.unlock();
    connection.on_idle();
    lock.lock();
    has_work_.wait(lock, is_needed);
  }
  --idle_threads_;
  if (closed_) return nullptr;
  std::shared_ptr<Exchange> exchange = std::move(queue_.front());
  queue_.pop_front();
  return exchange;
}

bool ConnectionPool::perform(Exchange& exchange, Connection& connection, bool& is_open) {
  std::uint64_t answers_seen = answers_;
  bool has_failed = false;
  for (http::Backoff backoff{options_.retry_for};;) {
    Turn turn{*this, exchange.sequence};
    if (closed_) throw Failure{"the look-up was abandoned"};
    // A server that answers others is only busy. They run out, since the output waits for this one.
    const std::uint64_t answers = answers_;
    const bool have_others_passed = std::exchange(answers_seen, answers) != answers;
    if (have_others_passed) backoff = http::Backoff{options_.retry_for};
    try {
      connection.open();
      if (!std::exchange(is_open, true)) ++open_connections_;
      if (!exchange.request) return true;
      if (auto answer = connection.ask(*exchange.request)) exchange.answer = checked(std::move(*answer));
      ++answers_;
      return true;
    } catch (const Outage& outage) {
      // One that keeps failing among answers says nothing about the load.
      turn.fail(outage.is_overload && !(std::exchange(has_failed, true) && have_others_passed));
      if (std::exchange(is_open, false)) {
        --open_connections_;
      } else if (open_connections_ > 0) {
        return false;
      }
      const auto length = backoff.next_pause(outage.retry_after);
      if (!length) throw Failure{outage.what() + backoff.why_given_up(outage.retry_after)};
      ++retries_;
      {
        const std::lock_guard lock{mutex_};
        outage_ = outage.what();
      }
      pause(*length);
    }
  }
}

// The answer is not quoted, since a server may repeat a secret in it.
std::string ConnectionPool::checked(std::string answer) const {
  if (answer.size() > options_.max_answer) {
    throw Failure{fmt::format("the answer is longer than {}", format_size(options_.max_answer))};
  }
  if (answer.starts_with(utf8::kByteOrderMark)) answer.erase(0, utf8::kByteOrderMark.size());
  // It will lie one level down in an event.
  if (const auto error = json::validate(answer, options_.max_depth - 1)) {
    throw Failure{
        fmt::format("the answer is not JSON, or is nested too deeply, at byte {}", error->offset + 1)};
  }
  Buffer compact;
  json::append_compact(compact, answer);
  answer = compact.view() == "null" ? "" : compact.view();
  return answer;
}

void ConnectionPool::pause(std::chrono::milliseconds length) {
  std::unique_lock lock{mutex_};
  has_closed_.wait_for(lock, length, [&] { return closed_.load(); });
}

}  // namespace ep::lookup

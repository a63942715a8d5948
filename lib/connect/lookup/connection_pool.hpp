// Asks a server from several threads, each with a connection of its own, and tries again after an outage.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "connect/lookup/congestion_window.hpp"
#include "connect/lookup/server.hpp"

namespace ep::lookup {

struct Exchange {
  std::optional<std::string> request;  // Nothing only opens a connection.
  std::uint64_t sequence = 0;          // Set by the pool.
  // These may be read once ConnectionPool::wait_for() has returned true.
  std::string answer;  // As Lookup gives it.
  std::exception_ptr error;
  bool is_done = false;
};

// Threads are started as they are needed. The public functions are for one thread.
class ConnectionPool {
 public:
  ConnectionPool(const Server& server, const RemoteOptions& options)
      : server_(server), options_(options), window_(options.concurrency) {}
  ConnectionPool(const ConnectionPool&) = delete;
  ~ConnectionPool() { close(); }

  // Exchanges are begun in this order.
  void submit(std::shared_ptr<Exchange> exchange);
  // Returns whether it is done.
  bool wait_for(const Exchange& exchange, std::chrono::milliseconds timeout);
  // Abandons what is under way.
  void close();

  // The cause of the last retry, if there has been one since the last call.
  std::optional<std::string> take_outage();
  std::uint64_t retries() const { return retries_; }

 private:
  class Turn;

  void work(Connection& connection);
  std::shared_ptr<Exchange> next_exchange(Connection& connection);
  // Returns false if the server has no room for this connection, and the exchange is left to the others.
  bool perform(Exchange& exchange, Connection& connection, bool& is_open);
  std::string checked(std::string answer) const;
  void pause(std::chrono::milliseconds length);

  const Server& server_;
  const RemoteOptions& options_;
  std::vector<std::thread> threads_;
  std::atomic<bool> closed_ = false;
  std::atomic<std::size_t> open_connections_ = 0;
  std::atomic<std::uint64_t> retries_ = 0;
  std::atomic<std::uint64_t> answers_ = 0;
  std::uint64_t submitted_ = 0;

  std::mutex mutex_;  // Guards what follows, and Exchange::is_done.
  std::condition_variable has_work_;
  std::condition_variable has_answer_;
  std::condition_variable has_closed_;
  std::condition_variable has_room_;
  CongestionWindow window_;
  std::set<std::uint64_t> awaiting_room_;  // Sequences.
  std::deque<std::shared_ptr<Exchange>> queue_;
  const Exchange* awaited_ = nullptr;
  std::size_t idle_threads_ = 0;
  std::optional<std::string> outage_;
};

}  // namespace ep::lookup

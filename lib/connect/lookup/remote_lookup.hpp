// Look-ups at a server: many at once, answered in order, with a cache for repeats.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "connect/lookup/connection_pool.hpp"
#include "connect/lookup/lookup.hpp"
#include "core/base/hash.hpp"

namespace ep::lookup {

class RemoteLookup final : public Lookup {
 public:
  // Opens the first connection, so that a wrong query or password shows before any input is read.
  RemoteLookup(std::unique_ptr<Server> server, const RemoteOptions& options, Warn warn);

  std::optional<std::string_view> find(std::span<const Value> values, Arena& arena,
                                       ProcessingTime now) override;
  std::string_view take_deferred(const std::function<void()>& keep_alive) override;
  bool is_full() const override;
  void report(Stats& stats) const override;

 private:
  // All events with one request share an entry, from when it is sent until it leaves the cache.
  struct Entry : Exchange {
    std::optional<ProcessingTime> expires;  // Set when the first of those events takes the answer.

    std::size_t bytes() const;
    std::string_view result() const;
  };

  std::shared_ptr<Entry> entry_for(std::string request);
  void wait_for(const Exchange& exchange, const std::function<void()>& keep_alive);
  bool has_outlasted_stop(ProcessingTime now, ProcessingTime waiting_since);
  [[noreturn]] void fail(std::string_view cause);
  void evict(ProcessingTime now);

  std::unique_ptr<Server> server_;
  RemoteOptions options_;
  Warn warn_;
  ConnectionPool pool_;

  std::deque<std::shared_ptr<Entry>> deferred_;  // Null stands for a miss that needed no request.
  std::shared_ptr<Entry> taken_;
  std::size_t unanswered_ = 0;

  std::unordered_map<std::string_view, std::shared_ptr<Entry>, TextHash> entries_;
  std::deque<const Entry*> by_age_;  // The entries that have been answered.
  std::uint64_t cached_bytes_ = 0;

  std::optional<ProcessingTime> stopped_at_;
  ProcessingTime next_warning_;
  ProcessingTime next_keep_alive_;
  std::uint64_t requests_ = 0;
  std::uint64_t cache_hits_ = 0;
};

}  // namespace ep::lookup

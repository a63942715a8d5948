#include "connect/lookup/remote_lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"

namespace ep::lookup {
namespace {

using namespace std::chrono_literals;

// With a backlog of requests, one slow answer does not leave the other connections idle.
constexpr std::size_t kRequestsPerConnection = 8;
constexpr std::size_t kFewestRequests = 64;
// What an entry takes beside its texts, with its places in the cache.
constexpr std::size_t kEntryOverhead = 256;

// After Ctrl-C the events in the pipe are still looked up, but not for ever.
constexpr Duration kSilenceAfterStop = 2s;
constexpr Duration kDrainAfterStop = 8s;
constexpr Duration kWarnEvery = 1min;
constexpr std::chrono::milliseconds kWakeEvery = 20ms;

}  // namespace

std::size_t RemoteLookup::Entry::bytes() const {
  return kEntryOverhead + request->size() + answer.capacity();
}

std::string_view RemoteLookup::Entry::result() const {
  if (error) std::rethrow_exception(error);
  return answer;
}

RemoteLookup::RemoteLookup(std::unique_ptr<Server> server, const RemoteOptions& options, Warn warn)
    : server_(std::move(server)), options_(options), warn_(std::move(warn)), pool_(*server_, options_) {
  const auto opening = std::make_shared<Exchange>();
  pool_.submit(opening);
  wait_for(*opening, [] {});
}

std::optional<std::string_view> RemoteLookup::find(std::span<const Value> values, Arena& arena,
                                                   ProcessingTime now) {
  evict(now);
  std::optional<std::string> request = server_->make_request(values, arena);
  std::shared_ptr<Entry> entry = request ? entry_for(std::move(*request)) : nullptr;
  if (deferred_.empty() && (!entry || entry->expires)) return entry ? entry->result() : "";
  deferred_.push_back(std::move(entry));
  return std::nullopt;
}

std::shared_ptr<RemoteLookup::Entry> RemoteLookup::entry_for(std::string request) {
  if (const auto known = entries_.find(request); known != entries_.end()) {
    ++cache_hits_;
    return known->second;
  }
  auto entry = std::make_shared<Entry>();
  entry->request = std::move(request);
  if (options_.cache_for > 0s) entries_.emplace(*entry->request, entry);
  pool_.submit(entry);
  ++requests_;
  ++unanswered_;
  return entry;
}

std::string_view RemoteLookup::take_deferred(const std::function<void()>& keep_alive) {
  taken_ = std::move(deferred_.front());
  deferred_.pop_front();
  if (!taken_) return {};
  if (!taken_->expires) {
    wait_for(*taken_, keep_alive);
    --unanswered_;
    taken_->expires = io::now() + options_.cache_for;
    if (options_.cache_for > 0s) {
      by_age_.push_back(taken_.get());
      cached_bytes_ += taken_->bytes();
    }
  }
  return taken_->result();
}

bool RemoteLookup::is_full() const {
  return unanswered_ >= std::max(kFewestRequests, kRequestsPerConnection * options_.concurrency);
}

// Throws whatever ends the run. A RecordError is left in the exchange.
void RemoteLookup::wait_for(const Exchange& exchange, const std::function<void()>& keep_alive) {
  const ProcessingTime since = io::now();
  for (bool is_done = false; !is_done;) {
    is_done = pool_.wait_for(exchange, kWakeEvery);
    const ProcessingTime now = io::now();
    if (has_outlasted_stop(now, is_done ? now : since)) fail("stopped before it had answered");
    if (const std::optional<std::string> outage = pool_.take_outage(); outage && now >= next_warning_) {
      next_warning_ = now + kWarnEvery;
      warn_(fmt::format("{}: {}; trying again", server_->name(), *outage));
    }
    if (now >= next_keep_alive_) {
      next_keep_alive_ = now + kWakeEvery;
      keep_alive();
    }
  }
  try {
    if (exchange.error) std::rethrow_exception(exchange.error);
  } catch (const RecordError&) {
    return;
  } catch (const Failure& failure) {
    fail(failure.what());
  }
}

bool RemoteLookup::has_outlasted_stop(ProcessingTime now, ProcessingTime waiting_since) {
  if (!io::stop_requested()) return false;
  if (!stopped_at_) stopped_at_ = now;
  return now - std::max(*stopped_at_, waiting_since) >= kSilenceAfterStop ||
         now - *stopped_at_ >= kDrainAfterStop;
}

// Failing cuts the stream, so no checkpoint and no committed offset covers the events that still wait.
void RemoteLookup::fail(std::string_view cause) {
  pool_.close();
  throw Failure{fmt::format("{}: {}", server_->name(), cause)};
}

void RemoteLookup::evict(ProcessingTime now) {
  while (!by_age_.empty() && (*by_age_.front()->expires <= now || cached_bytes_ > options_.cache_bytes)) {
    cached_bytes_ -= by_age_.front()->bytes();
    entries_.erase(entries_.find(*by_age_.front()->request));
    by_age_.pop_front();
  }
}

void RemoteLookup::report(Stats& stats) const {
  stats.add("requests", requests_);
  stats.add("cache_hits", cache_hits_);
  stats.add("retries", pool_.retries());
}

}  // namespace ep::lookup

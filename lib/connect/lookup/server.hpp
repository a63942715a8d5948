// What differs between the kinds of server. RemoteLookup adds concurrency, retries, order and a cache.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/size.hpp"
#include "core/base/time.hpp"
#include "core/json/validate.hpp"
#include "sql/value/value.hpp"

namespace ep::lookup {

struct RemoteOptions {
  std::uint64_t concurrency = 1;
  Duration timeout = std::chrono::seconds{10};  // For each try.
  Duration retry_for = std::chrono::seconds{30};
  Duration cache_for = std::chrono::minutes{1};
  std::uint64_t cache_bytes = 64 * kMiB;
  std::uint64_t max_answer = kMiB;
  std::size_t max_depth = json::kDefaultMaxDepth;
};

// Trouble that may pass. The look-up is tried again.
class Outage : public std::runtime_error {
 public:
  explicit Outage(const std::string& cause, Duration pause = {}, bool overload = false)
      : runtime_error(cause), retry_after(pause), is_overload(overload) {}

  Duration retry_after;  // How long the server asks us to wait.
  bool is_overload;      // Fewer look-ups at once may help.
};

// Belongs to one thread. Its functions throw Outage, or Failure for trouble that will not pass.
class Connection {
 public:
  virtual ~Connection() = default;

  // Connects, unless it is connected. Throws UsageError if the server finds the query wrong.
  virtual void open() {}
  // Returns JSON that is yet to be validated, or nothing for a miss. Throws RecordError if the server
  // refuses the values.
  virtual std::optional<std::string> ask(const std::string& request) = 0;
  // There has been nothing to ask for a moment.
  virtual void on_idle() {}
};

class Server {
 public:
  virtual ~Server() = default;

  // For messages. It holds no secret.
  virtual std::string name() const = 0;
  // Equal requests have equal answers. Returns nothing if the values are sure to miss. Throws RecordError.
  virtual std::optional<std::string> make_request(std::span<const Value> values, Arena& arena) const = 0;
  // Does no I/O. Once `cancelled` is set, the connection stops waiting within a second.
  virtual std::unique_ptr<Connection> make_connection(const std::atomic<bool>& cancelled) const = 0;
};

}  // namespace ep::lookup

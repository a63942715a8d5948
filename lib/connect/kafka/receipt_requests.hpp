// Asks a cluster for the receipts of its sinks, from any thread. What the account may not see, or the brokers
// do not tell in time, is left out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "connect/kafka/client.hpp"
#include "connect/kafka/receipt.hpp"

namespace ep::kafka {

// The groups that are named like those of sinks.
std::set<std::string> list_sink_groups(const Client& client, const std::stop_token& stop);

struct SinkGroup {
  std::string topic;  // Empty if the group has no receipt.
  std::optional<Progress> progress;
};

std::map<std::string, SinkGroup> fetch_sink_groups(const Client& client, const std::set<std::string>& names,
                                                   const std::stop_token& stop);

}  // namespace ep::kafka

// The databases that can be asked. An answer is the first row of a query, as an object.
#pragma once

#include <memory>
#include <string>

#include "connect/lookup/server.hpp"

namespace ep::lookup {

struct Query {
  std::string text;  // With $1, $2, ...
  std::size_t parameters = 0;
};

// `url` may hold a password. Throws UsageError.
std::unique_ptr<Server> postgres_server(const std::string& url, const Query& query,
                                        const RemoteOptions& options);
std::unique_ptr<Server> sqlite_server(const std::string& path, const Query& query,
                                      const RemoteOptions& options);

}  // namespace ep::lookup

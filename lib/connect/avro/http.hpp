// GET requests to one server, over libcurl.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace ep::avro {

struct RegistryOptions {
  std::string url;  // May hold credentials: never print it.
  std::optional<std::string> user;
  std::optional<std::string> password;
  std::optional<std::string> ca_file;
};

class HttpClient {
 public:
  struct Response {
    long status = 0;  // 0 if no answer came. `body` then says why.
    std::string body;
    bool worth_retrying = false;
  };

  // Throws UsageError for a URL that is not HTTP or HTTPS.
  explicit HttpClient(const RegistryOptions& options);

  // The URL without credentials or a final slash: safe to print.
  const std::string& base() const { return base_; }
  Response get(const std::string& url);
  // For one segment of a path.
  std::string escape(std::string_view text) const;

 private:
  std::string unescape(std::string_view text) const;

  std::unique_ptr<void, void (*)(void*)> handle_;
  std::string base_;
};

}  // namespace ep::avro

// Requests to one HTTP server, over libcurl.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/http/url.hpp"
#include "core/base/size.hpp"
#include "core/base/time.hpp"

namespace ep::http {

struct Options {
  std::string url;  // It may hold credentials, so never print it.
  std::optional<std::string> user;
  std::optional<std::string> password;
  std::function<std::string()> token;           // Gives the bearer token for each request.
  std::optional<std::string> ca_file;           // Replaces the system's certificates.
  std::optional<std::string> certificate_file;  // Ours: PEM, or PKCS12 if it is named *.p12 or *.pfx.
  std::optional<std::string> key_file;
  std::string key_password;
  std::vector<std::string> headers;  // From parse_header().
  Duration timeout = std::chrono::milliseconds{4500};
  std::size_t max_body = 16 * kMiB;
  // Asked about once a second during a request. If it returns true, the request ends without an answer.
  std::function<bool()> is_cancelled;
};

struct Response {
  long status = 0;  // 0 if no answer came. `body` then says why.
  std::string body;
  bool worth_retrying = false;
  bool has_timed_out = false;
  Duration retry_after{};  // How long the server asks us to wait.
};

// Keeps its connection open between requests. Each thread needs its own.
class Client {
 public:
  // `option` names the URL in messages: "--url". Throws UsageError for a URL that is not HTTP or HTTPS.
  Client(std::string_view option, const Options& options);

  // The URL of the options.
  const Url& url() const { return url_; }

  // `url` must lie on the same server, since the credentials and headers go with it. For the same reason,
  // get() follows a redirect only within the server, and any other is returned as it is.
  Response get(const std::string& url);
  // `headers` are sent beside those of the options. No redirect is followed.
  Response post(const std::string& url, std::string_view body, std::span<const std::string> headers);

 private:
  Response perform(const std::string& url, std::span<const std::string> headers);
  std::optional<std::string> redirect_within_server() const;

  Options options_;
  Url url_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

// Reads "Name: value", in which $NAME and ${NAME} stand for variables of the environment, and $$ for a dollar
// sign. Throws a UsageError that shows no part of the value.
std::string parse_header(std::string_view option, std::string_view text);

// Replaces each ${NAME} in a part of a URL with that environment variable, which is percent-encoded in the
// query. Other dollar signs stay, since OData has them. Throws UsageError.
std::string expand_url(std::string_view option, std::string_view text, bool starts_in_query = false);

// Whether one of `headers`, which come from parse_header(), has that name in any case.
bool has_header(std::span<const std::string> headers, std::string_view name);

}  // namespace ep::http

// The address of an HTTP server as a user typed it, with the credentials taken out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ep::http {

class Url {
 public:
  // Without a scheme, it is http. Throws a UsageError that names `option` and shows no part of `text`.
  Url(std::string_view option, std::string_view text);

  // All but the credentials. The path of a webhook is a secret too, so origin() is the one to print.
  const std::string& text() const { return text_; }
  // "https://example.org:8443".
  const std::string& origin() const { return origin_; }
  const std::optional<std::string>& user() const { return user_; }
  const std::optional<std::string>& password() const { return password_; }

 private:
  std::string text_;
  std::string origin_;
  std::optional<std::string> user_;
  std::optional<std::string> password_;
};

// The scheme, the host, and the port unless it is the default. Nothing if `url` is malformed.
std::optional<std::string> origin_of(const std::string& url);

// Percent-encodes all but letters, digits and "-._~".
std::string escape(std::string_view text);

}  // namespace ep::http

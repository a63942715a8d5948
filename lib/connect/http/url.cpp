#include "connect/http/url.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>
#include <new>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::http {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// Takes over a string that curl has allocated.
std::string adopt(char* text) {
  if (text == nullptr) throw std::bad_alloc{};
  const std::unique_ptr<char, decltype(&curl_free)> owner{text, curl_free};
  return text;
}

std::string unescape(std::string_view text) {
  return adopt(curl_easy_unescape(nullptr, std::string{text}.c_str(), 0, nullptr));
}

// Where the credentials end, if there are any. People leave a slash in a password unescaped, and a path may
// have an @, so an @ after the first slash ends the credentials only if what stands before it is no host.
std::size_t find_end_of_credentials(std::string_view option, std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const std::size_t at = rest.rfind('@');
  if (at == kNowhere || at < authority.size()) return at;
  if (authority.find('@') != kNowhere) {
    throw UsageError{
        fmt::format("{}: it is unclear where the password ends; write every other @ as %40", option)};
  }
  return origin_of(fmt::format("http://{}", authority)) ? kNowhere : at;
}

}  // namespace

Url::Url(std::string_view option, std::string_view text) {
  std::string scheme = "http";
  if (const std::size_t end = text.find("://"); end != kNowhere) {
    scheme = to_lower(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  if (scheme != "http" && scheme != "https") {
    throw UsageError{fmt::format("{}: the URL must be http:// or https://", option)};
  }
  if (const std::size_t at = find_end_of_credentials(option, text); at != kNowhere) {
    const std::size_t colon = std::min(text.find(':'), at);
    user_ = unescape(text.substr(0, colon));
    if (colon < at) password_ = unescape(text.substr(colon + 1, at - colon - 1));
    text.remove_prefix(at + 1);
  }
  text_ = fmt::format("{}://{}", scheme, text);
  // With a slash too many, curl would take the first name of the path for the host.
  const std::optional<std::string> origin = text.starts_with('/') ? std::nullopt : origin_of(text_);
  if (!origin) throw UsageError{fmt::format("{}: the URL is malformed", option)};
  origin_ = *origin;
}

std::optional<std::string> origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed{curl_url(), curl_url_cleanup};
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    return curl_url_get(parsed.get(), which, &text, CURLU_NO_DEFAULT_PORT) == CURLUE_OK ? adopt(text) : "";
  };
  const std::string port = part(CURLUPART_PORT);
  return to_lower(fmt::format("{}://{}{}{}", part(CURLUPART_SCHEME), part(CURLUPART_HOST),
                              port.empty() ? "" : ":", port));
}

std::string escape(std::string_view text) {
  return text.empty() ? "" : adopt(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
}

}  // namespace ep::http

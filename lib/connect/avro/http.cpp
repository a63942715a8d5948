#include "connect/avro/http.hpp"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <new>

#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"

namespace ep::avro {
namespace {

constexpr long kTimeoutMillis = 4500;
constexpr std::size_t kMaxBody = 16 * kMiB;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::size_t collect(char* data, std::size_t /*one*/, std::size_t size, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size > kMaxBody) return 0;
  body.append(data, size);
  return size;
}

// The variables are those that the curl command honours; the library does not read them.
const char* ca_file_of(const RegistryOptions& options) {
  if (options.ca_file) return options.ca_file->c_str();
  const char* bundle = std::getenv("CURL_CA_BUNDLE");
  return bundle != nullptr ? bundle : std::getenv("SSL_CERT_FILE");
}

bool is_permanent(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_URL_MALFORMAT || code == CURLE_WRITE_ERROR;
}

}  // namespace

HttpClient::HttpClient(const RegistryOptions& options) : handle_(curl_easy_init(), curl_easy_cleanup) {
  if (!handle_) throw std::bad_alloc{};
  std::string_view rest = options.url;
  std::string scheme = "http";
  if (const std::size_t end = rest.find("://"); end != std::string_view::npos) {
    scheme = to_lower(rest.substr(0, end));
    rest.remove_prefix(end + 3);
  }
  if (scheme != "http" && scheme != "https") {
    throw UsageError{"--registry: the URL must be http:// or https://"};
  }

  // All up to the last @ counts as credentials, so that no part of an unescaped password is ever shown.
  std::optional<std::string> user = options.user;
  std::optional<std::string> password = options.password;
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(rest.find(':'), at);
    if (!user) user = unescape(rest.substr(0, colon));
    if (colon < at) password = unescape(rest.substr(colon + 1, at - colon - 1));
    rest.remove_prefix(at + 1);
  }
  while (rest.ends_with('/')) rest.remove_suffix(1);
  base_ = scheme + "://" + std::string{rest};

  CURL* curl = handle_.get();
  if (user) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, user->c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password.value_or("").c_str());
  }
  if (const char* ca_file = ca_file_of(options)) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, kTimeoutMillis);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "ep");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
}

HttpClient::Response HttpClient::get(const std::string& url) {
  CURL* curl = handle_.get();
  Response response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK) {
    return {.body = detail[0] != 0 ? detail.data() : curl_easy_strerror(code),
            .worth_retrying = !is_permanent(code)};
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  response.worth_retrying = response.status >= 500 || response.status == 408 || response.status == 429;
  return response;
}

std::string HttpClient::escape(std::string_view text) const {
  const std::string whole{text};
  const CurlText escaped{curl_easy_escape(handle_.get(), whole.c_str(), 0), curl_free};
  if (!escaped) throw std::bad_alloc{};
  return escaped.get();
}

std::string HttpClient::unescape(std::string_view text) const {
  const std::string whole{text};
  const CurlText plain{curl_easy_unescape(handle_.get(), whole.c_str(), 0, nullptr), curl_free};
  if (!plain) throw std::bad_alloc{};
  return plain.get();
}

}  // namespace ep::avro

#include "connect/http/client.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <new>

namespace ep::http {
namespace {

constexpr int kMaxRedirects = 5;

struct Download {
  std::size_t limit = 0;
  std::string body;
};

std::size_t collect(char* data, std::size_t /*one*/, std::size_t size, void* target) {
  auto& download = *static_cast<Download*>(target);
  if (download.body.size() + size > download.limit) return 0;
  download.body.append(data, size);
  return size;
}

int poll_cancellation(void* options, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const Options*>(options)->is_cancelled() ? 1 : 0;
}

// The curl command honours these variables, but the library does not read them.
const char* ca_file_of(const Options& options) {
  if (options.ca_file) return options.ca_file->c_str();
  const char* bundle = std::getenv("CURL_CA_BUNDLE");
  return bundle != nullptr ? bundle : std::getenv("SSL_CERT_FILE");
}

bool is_permanent(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_SSL_CERTPROBLEM || code == CURLE_BAD_FUNCTION_ARGUMENT || code == CURLE_URL_MALFORMAT;
}

class HeaderList {
 public:
  void append(std::span<const std::string> headers) {
    for (const std::string& header : headers) {
      curl_slist* head = curl_slist_append(list_.get(), header.c_str());
      if (head == nullptr) throw std::bad_alloc{};
      if (!list_) list_.reset(head);
    }
  }
  curl_slist* get() const { return list_.get(); }

 private:
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list_{nullptr, curl_slist_free_all};
};

}  // namespace

Client::Client(std::string_view option, const Options& options)
    : options_(options), url_(option, options.url), handle_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = handle_.get();
  if (curl == nullptr) throw std::bad_alloc{};
  if (const std::optional<std::string>& user = options.user ? options.user : url_.user()) {
    const std::optional<std::string>& password = url_.password() ? url_.password() : options.password;
    curl_easy_setopt(curl, CURLOPT_USERNAME, user->c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password.value_or("").c_str());
  }
  if (const char* ca_file = ca_file_of(options)) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
    // Otherwise curl would go on trusting the system's folder of certificates.
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  if (const std::optional<std::string>& file = options.certificate_file) {
    curl_easy_setopt(curl, CURLOPT_SSLCERT, file->c_str());
    curl_easy_setopt(curl, CURLOPT_SSLCERTTYPE,
                     file->ends_with(".p12") || file->ends_with(".pfx") ? "P12" : "PEM");
    if (options.key_file) curl_easy_setopt(curl, CURLOPT_SSLKEY, options.key_file->c_str());
    // Without a password, even an empty one, OpenSSL would ask for it at the terminal.
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, options.key_password.c_str());
  }
  if (options.is_cancelled) {
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, poll_cancellation);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  }
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                   std::chrono::ceil<std::chrono::milliseconds>(options.timeout).count());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "ep");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
}

Response Client::get(const std::string& url) {
  curl_easy_setopt(handle_.get(), CURLOPT_HTTPGET, 1L);
  Response response = perform(url, {});
  for (int redirects = 0; response.status / 100 == 3 && redirects < kMaxRedirects; ++redirects) {
    const std::optional<std::string> target = redirect_within_server();
    if (!target) break;
    response = perform(*target, {});
  }
  return response;
}

Response Client::post(const std::string& url, std::string_view body, std::span<const std::string> headers) {
  curl_easy_setopt(handle_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  // With a null pointer, curl would read the body from stdin.
  curl_easy_setopt(handle_.get(), CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  Response response = perform(url, headers);
  // The server has accepted the request, even if the rest of its answer cannot be read.
  long status = 0;
  curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
  return response.status == 0 && status / 100 == 2 ? Response{.status = status} : response;
}

Response Client::perform(const std::string& url, std::span<const std::string> headers) {
  HeaderList list;
  list.append(options_.headers);
  list.append(headers);
  if (options_.token) list.append(std::array{"Authorization: Bearer " + options_.token()});
  Download download{.limit = options_.max_body};
  std::array<char, CURL_ERROR_SIZE> detail{};

  CURL* curl = handle_.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list.get());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &download);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &options_);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, nullptr);

  if (code == CURLE_WRITE_ERROR) {
    return {.body = fmt::format("the answer is longer than {}", format_size(options_.max_body))};
  }
  if (code != CURLE_OK) {
    return {.body = detail[0] != 0 ? detail.data() : curl_easy_strerror(code),
            .worth_retrying = !is_permanent(code),
            .has_timed_out = code == CURLE_OPERATION_TIMEDOUT};
  }
  Response response{.body = std::move(download.body)};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  response.worth_retrying = response.status >= 500 || response.status == 408 || response.status == 429;
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  response.retry_after = std::chrono::seconds{seconds};
  return response;
}

std::optional<std::string> Client::redirect_within_server() const {
  const char* target = nullptr;
  curl_easy_getinfo(handle_.get(), CURLINFO_REDIRECT_URL, &target);
  if (target == nullptr || origin_of(target) != url_.origin()) return std::nullopt;
  return target;
}

}  // namespace ep::http

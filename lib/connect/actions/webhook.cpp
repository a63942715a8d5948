#include "connect/actions/webhook.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "connect/http/backoff.hpp"
#include "connect/io/signals.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::actions {
namespace {

constexpr std::size_t kTellingLength = 6;

bool is_in_word(char c) { return is_letter(c) || is_digit(c); }

// All that a request holds of the user's.
std::string secrets_in(const http::Options& options, const http::Url& url) {
  Buffer login;
  base64::encode(login, url.user().value_or("") + ':' + url.password().value_or(""));
  return fmt::format("{} {} {}", options.url, fmt::join(options.headers, " "), login.view());
}

bool shares_text(std::string_view word, std::string_view secrets) {
  constexpr std::size_t kShortestSecret = 4;
  const std::size_t length = std::clamp(word.size(), kShortestSecret, kTellingLength);
  for (; word.size() >= length; word.remove_prefix(1)) {
    if (secrets.find(word.substr(0, length)) != std::string_view::npos) return true;
  }
  return false;
}

// Error pages often repeat the path or a header, with other escapes. So whole words are compared, and for a
// secret that is made of short words, any run of characters.
std::string mask_secrets(std::string_view text, std::string_view secrets) {
  std::string masked{text};
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view run = text.substr(at, kTellingLength);
    if (run.size() == kTellingLength && secrets.find(run) != std::string_view::npos)
      masked.replace(at, run.size(), run.size(), '*');
    if (at > 0 && is_in_word(text[at - 1])) continue;
    const std::string_view word{text.begin() + at,
                                std::find_if_not(text.begin() + at, text.end(), is_in_word)};
    if (shares_text(word, secrets)) masked.replace(at, word.size(), word.size(), '*');
  }
  return masked;
}

// Whether an answer is about the URL or the credentials, so that it would come for every event.
bool refuses_all(long status) {
  constexpr std::array<long, 7> kStatuses{401, 402, 403, 404, 405, 407, 410};
  return status / 100 == 3 || std::ranges::count(kStatuses, status) > 0;
}

}  // namespace

Webhook::Webhook(const http::Options& options, Duration retry_for, Warn warn)
    : Action(std::move(warn)),
      client_("--url", options),
      secrets_(secrets_in(options, client_.url())),
      retry_for_(retry_for),
      headers_(1) {
  // Without a scheme it would be plain HTTP, and the headers may hold secrets.
  if (options.url.find("://") == std::string::npos)
    throw UsageError{"--url must start with https:// or http://"};
  if (http::has_header(options.headers, "Idempotency-Key"))
    throw UsageError{"--header: each event gets its own Idempotency-Key"};
  if (!http::has_header(options.headers, "Content-Type"))
    headers_.emplace_back("Content-Type: application/json");
}

std::string Webhook::describe(const http::Response& response) const {
  constexpr std::size_t kShown = 200;
  constexpr std::size_t kSearched = 64 * kKiB;
  if (response.status == 0) return excerpt(response.body, kShown);
  const std::string body = excerpt(trim(mask_secrets(response.body.substr(0, kSearched), secrets_)), kShown);
  return fmt::format("HTTP {}{}{}", response.status, body.empty() ? "" : ": ", body);
}

void Webhook::deliver(std::string_view event, const std::string& idempotency_key) {
  headers_.front() = "Idempotency-Key: " + idempotency_key;
  const http::Response response = post_until_answered(event);
  if (refuses_all(response.status)) {
    throw Failure{fmt::format("cannot deliver to {}: {}; check --url and --header", client_.url().origin(),
                              describe(response))};
  }
  if (response.status / 100 != 2) {
    throw RecordError{fmt::format("{} refused the event: {}", client_.url().origin(), describe(response))};
  }
}

http::Response Webhook::post_until_answered(std::string_view body) {
  http::Backoff backoff{retry_for_};
  constexpr std::chrono::seconds kLongPause{2};
  bool has_warned = false;
  for (int tries = 1;; ++tries) {
    http::Response response = client_.post(client_.url().text(), body, headers_);
    if (response.status != 0 && !response.worth_retrying) return response;
    const std::string problem =
        fmt::format("cannot deliver to {}: {}", client_.url().origin(), describe(response));
    if (!response.worth_retrying) throw Failure{problem};
    const std::optional<std::chrono::milliseconds> pause = backoff.next_pause(response.retry_after);
    if (!pause) throw Failure{problem + backoff.why_given_up(response.retry_after)};
    if ((tries == 3 || *pause >= kLongPause) && !std::exchange(has_warned, true))
      warn(problem + "; still trying");
    if (io::is_stopped_within(*pause)) throw Failure{problem + "; interrupted"};
  }
}

}  // namespace ep::actions

#include "connect/lookup/http_server.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connect/http/client.hpp"
#include "connect/lookup/parameters.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/compiler/lexer.hpp"

namespace ep::lookup {
namespace {

// Servers refuse a request line of about this length, and some of them by hanging up.
constexpr std::size_t kLongestUrl = 8 * kKiB;

// That of ${NAME} does not count.
std::size_t find_opening_brace(std::string_view text) {
  std::size_t open = text.find('{');
  while (open != std::string_view::npos && text.substr(0, open).ends_with('$'))
    open = text.find('{', open + 1);
  return open;
}

// A brace in a string or between backticks does not count.
std::size_t find_closing_brace(std::string_view text) {
  try {
    for (sql::Token token = sql::lex(text, 0); token.kind != sql::Token::Kind::kEnd;
         token = sql::lex(text, token.span.end)) {
      if (token.is("}")) return token.span.begin;
    }
  } catch (const Diagnostic& diagnostic) {
    throw UsageError{"--url: " + diagnostic.message};
  }
  throw UsageError{"--url: a { is not closed; write %7B for the character itself"};
}

// Servers resolve these even if they are percent-encoded, so no encoding keeps such a value in its place.
bool has_dot_segment(std::string_view url) {
  const std::string path = std::string{url.substr(0, url.find('?'))} + '/';
  return path.find("/./") != std::string::npos || path.find("/../") != std::string::npos;
}

class HttpConnection final : public Connection {
 public:
  explicit HttpConnection(const http::Options& options) : client_("--url", options) {}

  // The body of a refusal is not quoted, since a server may repeat a secret in it.
  std::optional<std::string> ask(const std::string& request) override {
    http::Response response = client_.get(request);
    const long status = response.status;
    if (status == 204 || status == 404 || status == 410) return std::nullopt;
    if (status == 200 || status == 203) return std::move(response.body);

    const std::string cause = status == 0 ? printable(response.body) : fmt::format("HTTP {}", status);
    const bool is_overload =
        status == 429 || response.has_timed_out || response.retry_after > Duration::zero();
    if (response.worth_retrying) throw Outage{cause, response.retry_after, is_overload};
    if (status == 400 || status == 414 || status == 422) {
      throw RecordError{fmt::format("{} refuses the look-up: {}", client_.url().origin(), cause)};
    }
    if (status == 401 || status == 403) throw Failure{cause + ": access is refused; check --header"};
    if (status / 100 == 3)
      throw Failure{cause + ": a redirect to another server, or in a circle, is not followed"};
    throw Failure{cause};
  }

 private:
  http::Client client_;
};

class HttpServer final : public Server {
 public:
  HttpServer(const HttpOptions& http, const RemoteOptions& options)
      : client_options_{.url = http.url.literals.front(),
                        .ca_file = http.ca_file,
                        .headers = http.headers,
                        .timeout = options.timeout,
                        .max_body = options.max_answer},
        literals_(http.url.literals) {
    const std::size_t scheme_end = literals_.front().find("://");
    if (scheme_end == std::string::npos) throw UsageError{"--url: it must start with https:// or http://"};
    if (literals_.front().find_first_of("/?", scheme_end + 3) == std::string::npos) {
      throw UsageError{"--url: an {EXPR} may stand only in the path or the query, after the host and a /"};
    }
    const http::Url url{"--url", literals_.front()};
    origin_ = url.origin();
    literals_.front() = url.text();

    const std::string sample = fmt::format("{}", fmt::join(literals_, "x"));
    if (http::origin_of(sample) != origin_ || sample.find('#') != std::string::npos ||
        has_dot_segment(sample)) {
      throw UsageError{
          "--url: the URL is malformed; it may have no space, no # and no . or .. between slashes"};
    }
    if (!http::has_header(http.headers, "Accept")) {
      client_options_.headers.emplace_back("Accept: application/json, */*;q=0.1");
    }
  }

  std::string name() const override { return origin_; }

  std::optional<std::string> make_request(std::span<const Value> values, Arena& arena) const override {
    std::string url = literals_.front();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Parameter parameter = to_parameter(values[i], arena);
      // Without its value, `/users/{id}` would ask for the list of all users.
      const bool is_in_path = url.find('?') == std::string::npos;
      if (parameter.kind == Parameter::Kind::kNull || (parameter.text.empty() && is_in_path))
        return std::nullopt;
      url += http::escape(std::string_view{parameter.text}.substr(0, kLongestUrl));
      url += literals_[i + 1];
    }
    if (url.size() > kLongestUrl) {
      throw RecordError{fmt::format("--url: the URL would be longer than {}", format_size(kLongestUrl))};
    }
    if (has_dot_segment(url))
      throw RecordError{"--url: a value of . or .. would leave its place in the path"};
    return url;
  }

  std::unique_ptr<Connection> make_connection(const std::atomic<bool>& cancelled) const override {
    http::Options options = client_options_;
    options.is_cancelled = [&cancelled] { return cancelled.load(); };
    return std::make_unique<HttpConnection>(options);
  }

 private:
  http::Options client_options_;
  std::vector<std::string> literals_;  // Without the credentials.
  std::string origin_;
};

}  // namespace

UrlTemplate parse_url_template(std::string_view text) {
  UrlTemplate url;
  bool is_in_query = false;
  const auto add_literal = [&](std::string_view literal) {
    url.literals.push_back(http::expand_url("--url", literal, is_in_query));
    is_in_query |= url.literals.back().find('?') != std::string::npos;
  };
  for (std::size_t open = find_opening_brace(text); open != std::string_view::npos;
       open = find_opening_brace(text)) {
    add_literal(text.substr(0, open));
    text.remove_prefix(open + 1);
    const std::size_t close = find_closing_brace(text);
    url.expressions.emplace_back(text.substr(0, close));
    text.remove_prefix(close + 1);
  }
  add_literal(text);
  if (url.expressions.empty()) {
    throw UsageError{"--url: it needs a value of the event in braces, as in 'https://host/users/{user.id}'"};
  }
  return url;
}

std::unique_ptr<Server> http_server(const HttpOptions& http, const RemoteOptions& options) {
  return std::make_unique<HttpServer>(http, options);
}

}  // namespace ep::lookup

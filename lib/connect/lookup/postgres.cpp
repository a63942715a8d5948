// PostgreSQL, through the calls of libpq that do not block, so that no wait outlasts --timeout or a stop.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <map>

#include "connect/io/clock.hpp"
#include "connect/lookup/databases.hpp"
#include "connect/lookup/parameters.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::lookup {
namespace {

using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

std::string first_line(std::string_view message) { return printable(message.substr(0, message.find('\n'))); }

std::string_view error_field(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text != nullptr ? text : "";
}

// By the class of an SQLSTATE: connection, rollback, resources, locks, operator intervention and system.
bool may_pass(std::string_view state) {
  constexpr std::array kClasses{"08", "40", "53", "55", "57", "58"};
  return state.empty() || std::ranges::any_of(kClasses, [&](const char* c) { return state.starts_with(c); });
}

// Bad data, a domain's constraint, or the syntax of a value such as a tsquery.
bool is_of_values(std::string_view state) {
  return state.starts_with("22") || state.starts_with("23") || state == "42601";
}

// "PostgreSQL at db:5432". The messages of libpq may quote the URL, or what it took for a host, so a URL that
// it would misread is refused here.
std::string describe_postgres(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* part = parsed.get(); part != nullptr && part->keyword != nullptr; ++part) {
    if (part->val != nullptr) parts[part->keyword] = part->val;
  }
  const std::string place = parts["host"] + (parts["port"].empty() ? "" : ":" + parts["port"]);
  if (!parsed || (place + parts["dbname"]).find('@') != std::string::npos) {
    throw UsageError{"--database: the URL is malformed; percent-encode the password, or set PGPASSWORD"};
  }
  return place.empty() ? "PostgreSQL" : "PostgreSQL at " + printable(place);
}

class PostgresConnection final : public Connection {
 public:
  PostgresConnection(const std::string& url, const Query& query, const RemoteOptions& options,
                     const std::atomic<bool>& cancelled)
      : url_(url), query_(query), options_(options), cancelled_(cancelled) {}

  void open() override {
    if (connection_) return;
    deadline_ = io::now() + options_.timeout;
    connect();
    const std::string settings = fmt::format(
        "SET default_transaction_read_only = on; SET TimeZone = 'UTC'; SET statement_timeout = {}",
        std::min<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(options_.timeout).count(),
                               INT32_MAX));
    if (const auto result = finish(PQsendQuery(connection_.get(), settings.c_str())); has_failed(result)) {
      throw Failure{message_of(result)};
    }
    check_query();
  }

  std::optional<std::string> ask(const std::string& request) override {
    std::vector<Parameter> parameters = decode_parameters(request);
    std::vector<const char*> values;
    for (auto& [kind, text] : parameters) {
      if (kind == Parameter::Kind::kBytes)
        text = fmt::format("\\x{:02x}", fmt::join(std::as_bytes(std::span{text}), ""));
      // libpq would send only what stands before it.
      if (text.find('\0') != std::string::npos)
        throw RecordError{"PostgreSQL takes no text with a NUL in it"};
      values.push_back(kind == Parameter::Kind::kNull ? nullptr : text.c_str());
    }
    deadline_ = io::now() + options_.timeout;
    // A prepared statement would keep the types of its parameters when a column is altered.
    const PostgresResult result =
        finish(PQsendQueryParams(connection_.get(), wrapped_.c_str(), static_cast<int>(values.size()),
                                 nullptr, values.data(), nullptr, nullptr, 0));
    if (has_failed(result)) {
      if (is_of_values(error_field(result.get(), PG_DIAG_SQLSTATE)))
        throw RecordError{"PostgreSQL: " + message_of(result)};
      throw Failure{message_of(result)};
    }
    if (PQntuples(result.get()) == 0) return std::nullopt;
    return PQgetvalue(result.get(), 0, 0);
  }

 private:
  void connect() {
    const std::array<const char*, 4> keywords{"fallback_application_name", "dbname", "client_encoding",
                                              nullptr};
    const std::array<const char*, 4> values{"ep-enrich", url_.c_str(), "UTF8", nullptr};
    connection_.reset(PQconnectStartParams(keywords.data(), values.data(), 1));
    if (!connection_) throw std::bad_alloc{};
    PGconn* connection = connection_.get();
    PQsetNoticeProcessor(connection, [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    // Only then does a refusal show its SQLSTATE.
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);

    auto step = PQstatus(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    for (; step != PGRES_POLLING_OK && step != PGRES_POLLING_FAILED; step = PQconnectPoll(connection)) {
      wait_until_ready(step == PGRES_POLLING_READING ? POLLIN : POLLOUT);
    }
    if (step == PGRES_POLLING_OK && PQsetnonblocking(connection, 1) == 0) return;

    // Class 28 is a refused login, and 3D000 a database that does not exist.
    const std::string_view message = PQerrorMessage(connection);
    const bool is_permanent = PQconnectionNeedsPassword(connection) != 0 ||
                              message.find(":  28") != std::string_view::npos ||
                              message.find(":  3D000") != std::string_view::npos;
    if (is_permanent) throw Failure{first_line(message)};
    drop(first_line(message));
  }

  PostgresResult try_query(const std::string& text) {
    return finish(PQsendPrepare(connection_.get(), "", text.c_str(), 0, nullptr));
  }

  // The query is tried by itself first, so that an error speaks of what the user wrote. The server then makes
  // the JSON, since it knows every type, and cuts it just past the limit.
  void check_query() {
    const auto result = try_query(query_.text);
    if (has_failed(result)) throw UsageError{"--query: " + message_of(result)};
    const PostgresResult description = finish(PQsendDescribePrepared(connection_.get(), ""));
    check_parameter_count(PQnparams(description.get()), query_.parameters);
    wrapped_ = fmt::format("SELECT left(row_to_json(ep_row)::text, {}) FROM (\n{}\n) ep_row LIMIT 1",
                           std::min<std::uint64_t>(options_.max_answer + 1, INT32_MAX),
                           query_.text.substr(0, query_.text.find_last_not_of("; \t\r\n") + 1));
    if (has_failed(try_query(wrapped_)))
      throw UsageError{"--query: it must be one SELECT, which changes nothing"};
  }

  // Waits for the last result of a command, given what the call that sent it has returned. An error in the
  // result is one that will not pass.
  PostgresResult finish(int was_sent) {
    PGconn* connection = connection_.get();
    const auto check = [&](bool is_fine) {
      if (!is_fine) drop(first_line(PQerrorMessage(connection)));
    };
    check(was_sent != 0);
    PostgresResult result{nullptr, PQclear};
    for (;;) {
      const int unsent = PQflush(connection);
      check(unsent >= 0);
      if (unsent > 0 || PQisBusy(connection) != 0) {
        wait_until_ready(unsent > 0 ? POLLIN | POLLOUT : POLLIN);
        check(PQconsumeInput(connection) != 0);
      } else if (PGresult* next = PQgetResult(connection)) {
        result.reset(next);
      } else {
        break;
      }
    }
    if (has_failed(result) && may_pass(error_field(result.get(), PG_DIAG_SQLSTATE))) drop(message_of(result));
    return result;
  }

  void wait_until_ready(short events) {
    constexpr int kPollMillis = 100;
    pollfd watched{.fd = PQsocket(connection_.get()), .events = events};
    while (::poll(&watched, 1, kPollMillis) <= 0) {
      if (cancelled_ || io::now() >= deadline_) drop("no answer in " + format_duration(options_.timeout));
    }
  }

  [[noreturn]] void drop(const std::string& cause) {
    connection_.reset();
    throw Outage{cause};
  }

  static bool has_failed(const PostgresResult& result) {
    return PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
  }

  static std::string message_of(const PostgresResult& result) {
    const std::string_view message = error_field(result.get(), PG_DIAG_MESSAGE_PRIMARY);
    if (message.empty()) return first_line(PQresultErrorMessage(result.get()));
    const std::string_view hint = error_field(result.get(), PG_DIAG_MESSAGE_HINT);
    return excerpt(fmt::format("{}{}{}", message, hint.empty() ? "" : ". ", hint), 400);
  }

  const std::string& url_;
  const Query& query_;
  const RemoteOptions& options_;
  const std::atomic<bool>& cancelled_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::string wrapped_;  // The query as it is sent.
  ProcessingTime deadline_;
};

class PostgresServer final : public Server {
 public:
  PostgresServer(std::string url, Query query, const RemoteOptions& options)
      : url_(std::move(url)), name_(describe_postgres(url_)), query_(std::move(query)), options_(options) {}

  std::string name() const override { return name_; }
  std::optional<std::string> make_request(std::span<const Value> values, Arena& arena) const override {
    return encode_parameters(values, arena);
  }
  std::unique_ptr<Connection> make_connection(const std::atomic<bool>& cancelled) const override {
    return std::make_unique<PostgresConnection>(url_, query_, options_, cancelled);
  }

 private:
  std::string url_;
  std::string name_;
  Query query_;
  RemoteOptions options_;
};

}  // namespace

std::unique_ptr<Server> postgres_server(const std::string& url, const Query& query,
                                        const RemoteOptions& options) {
  return std::make_unique<PostgresServer>(url, query, options);
}

}  // namespace ep::lookup

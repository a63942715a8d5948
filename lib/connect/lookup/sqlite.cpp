// SQLite. It has no server, but a query may be slow and the file may be locked, so it is treated like one.
#include <fmt/format.h>
#include <re2/re2.h>
#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "connect/io/clock.hpp"
#include "connect/lookup/databases.hpp"
#include "connect/lookup/parameters.hpp"
#include "connect/source/file_identity.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "sql/value/numeral.hpp"

namespace ep::lookup {
namespace {

using SqliteStatement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// `parameter` must live until the statement is reset.
int bind(sqlite3_stmt* statement, int index, const Parameter& parameter) {
  const std::string& text = parameter.text;
  if (parameter.kind == Parameter::Kind::kNull) return sqlite3_bind_null(statement, index);
  if (parameter.kind == Parameter::Kind::kBoolean) return sqlite3_bind_int(statement, index, text == "true");
  if (parameter.kind == Parameter::Kind::kBytes)
    return sqlite3_bind_blob64(statement, index, text.data(), text.size(), SQLITE_STATIC);
  if (parameter.kind == Parameter::Kind::kNumber) {
    if (const auto integer = parse_integer(text)) return sqlite3_bind_int64(statement, index, *integer);
    // An integer past 64 bits stays text, since a double would make it equal to its neighbours.
    if (text.find_first_of(".eE") != std::string::npos) {
      return sqlite3_bind_double(statement, index, read_double(text));
    }
  }
  return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

void append_column(Buffer& out, sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return out.append("null");
  if (type == SQLITE_INTEGER) return json::append_integer(out, sqlite3_column_int64(statement, column));
  if (type == SQLITE_FLOAT) return json::append_double(out, sqlite3_column_double(statement, column));
  const void* data =
      type == SQLITE_TEXT ? sqlite3_column_text(statement, column) : sqlite3_column_blob(statement, column);
  const std::string_view bytes{static_cast<const char*>(data),
                               static_cast<std::size_t>(sqlite3_column_bytes(statement, column))};
  if (type == SQLITE_TEXT) return json::append_quoted(out, bytes);
  out.push_back('"');
  base64::encode(out, bytes);
  out.push_back('"');
}

class SqliteConnection final : public Connection {
 public:
  SqliteConnection(const std::string& path, const Query& query, Duration timeout,
                   const std::atomic<bool>& cancelled)
      : path_(path), query_(query), timeout_(timeout), cancelled_(cancelled) {}

  void open() override {
    deadline_ = io::now() + timeout_;
    // SQLite does not notice a link that leads elsewhere now, or a copy over its file.
    const std::optional<source::FileStatus> status = source::FileStatus::at(path_);
    if (status == status_ && statement_) return;
    close();
    refuse_stale_log();
    status_ = status;
    sqlite3* database = nullptr;
    const int code =
        sqlite3_open_v2(path_.c_str(), &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(database);
    if (code != SQLITE_OK) refuse(code, "--database: " + printable(path_));
    constexpr int kInstructionsPerCheck = 10'000;
    sqlite3_progress_handler(database, kInstructionsPerCheck, should_interrupt, this);
    constexpr int kBusyMillis = 500;
    sqlite3_busy_timeout(database, kBusyMillis);
    prepare();
    has_worked_ = true;
  }

  // In WAL mode, an open connection keeps a writer from removing its log.
  void on_idle() override { close(); }

  std::optional<std::string> ask(const std::string& request) override {
    const std::vector<Parameter> parameters = decode_parameters(request);
    sqlite3_stmt* statement = statement_.get();
    // Until it is reset, the statement keeps writers out of the file.
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running{statement, sqlite3_reset};
    int code = SQLITE_OK;
    for (std::size_t i = 0; i < sources_.size() && code == SQLITE_OK; ++i) {
      code = bind(statement, static_cast<int>(i + 1), parameters[sources_[i]]);
    }
    if (code == SQLITE_OK) code = sqlite3_step(statement);
    if (code == SQLITE_DONE) return std::nullopt;
    if (code != SQLITE_ROW) fail(code);

    Buffer row;
    row.push_back('{');
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      json::append_key(row, sqlite3_column_name(statement, column));
      append_column(row, statement, column);
    }
    row.push_back('}');
    return row.str();
  }

 private:
  void close() {
    if (statement_) {
      real_path_ = sqlite3_db_filename(database_.get(), "main");
      log_ = source::FileStatus::at(real_path_ + "-wal");
    }
    statement_.reset();
    database_.reset();
  }

  // SQLite would lay the write-ahead log of a file that has been replaced over the new file.
  void refuse_stale_log() const {
    if (!status_ || !log_ || log_->size == 0 || log_ != source::FileStatus::at(real_path_ + "-wal")) return;
    if (source::FileStatus::at(real_path_).value_or(*status_).inode == status_->inode) return;
    throw Failure{
        fmt::format("the file was replaced while in use; remove {}-wal, which is the old file's log",
                    printable(real_path_))};
  }

  static int should_interrupt(void* self) {
    const auto& connection = *static_cast<const SqliteConnection*>(self);
    return connection.cancelled_ || io::now() >= connection.deadline_ ? 1 : 0;
  }

  // Takes the first statement from `text`. It is null if there is none.
  SqliteStatement compile(const char*& text) const {
    sqlite3_stmt* statement = nullptr;
    const int code = sqlite3_prepare_v2(database_.get(), text, -1, &statement, &text);
    if (code != SQLITE_OK) refuse(code, code == SQLITE_ERROR ? "--query" : "--database: " + printable(path_));
    return {statement, sqlite3_finalize};
  }

  // SQLite takes a misspelt name in double quotes for a string. A view may rely on that, so it stays allowed.
  void refuse_quoted_strings() const {
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_stmt* statement = nullptr;
    const int code = sqlite3_prepare_v2(database_.get(), query_.text.c_str(), -1, &statement, nullptr);
    const std::string message = code == SQLITE_ERROR ? sqlite3_errmsg(database_.get()) : "";
    sqlite3_finalize(statement);
    sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_DQS_DML, 1, nullptr);
    std::string name;
    if (RE2::PartialMatch(message, R"(^no such column: "?([^"]*))", &name) &&
        query_.text.find('"' + name + '"') != std::string::npos) {
      throw UsageError{"--query: no such column: " + printable(name) + "; a string takes single quotes"};
    }
  }

  void prepare() {
    if (!has_worked_) refuse_quoted_strings();
    const char* text = query_.text.c_str();
    SqliteStatement statement = compile(text);
    if (sqlite3_column_count(statement.get()) == 0 || sqlite3_stmt_readonly(statement.get()) == 0 ||
        compile(text)) {
      throw UsageError{"--query: it must be one SELECT, which changes nothing"};
    }
    // To SQLite, $2 is a name like any other, and names are numbered as they first appear.
    sources_.clear();
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement.get()); ++index) {
      const char* name = sqlite3_bind_parameter_name(statement.get(), index);
      const std::int64_t number = name != nullptr ? parse_integer(name + 1).value_or(index) : index;
      if (number < 1) throw UsageError{"--query: the first parameter is $1"};
      sources_.push_back(number - 1);
    }
    check_parameter_count(sources_.empty() ? 0 : std::ranges::max(sources_) + 1, query_.parameters);
    statement_ = std::move(statement);
  }

  // A file that cannot be used is a wrong command at first. Later it may be in the middle of being replaced.
  [[noreturn]] void refuse(int code, std::string_view label) const {
    if (code == SQLITE_BUSY) fail(code);
    const std::string message = printable(sqlite3_errmsg(database_.get()));
    if (has_worked_) throw Outage{message};
    throw UsageError{fmt::format("{}: {}", label, message)};
  }

  [[noreturn]] void fail(int code) const {
    if (code == SQLITE_INTERRUPT) throw Outage{"no answer in " + format_duration(timeout_)};
    const std::string message = printable(sqlite3_errmsg(database_.get()));
    if (code == SQLITE_BUSY) throw Outage{message};
    // So it looks while another file is being copied over it.
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_IOERR) throw Outage{message};
    if (code != SQLITE_MISMATCH && code != SQLITE_TOOBIG && code != SQLITE_ERROR) throw Failure{message};
    // If the query still compiles, the values are to blame.
    const char* text = query_.text.c_str();
    compile(text);
    throw RecordError{"SQLite: " + message};
  }

  const std::string& path_;
  const Query& query_;
  Duration timeout_;
  const std::atomic<bool>& cancelled_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  SqliteStatement statement_{nullptr, sqlite3_finalize};
  std::vector<std::size_t> sources_;  // For each of SQLite's parameters, which --param it is.
  std::optional<source::FileStatus> status_;
  // As they were when the file was last closed.
  std::string real_path_;
  std::optional<source::FileStatus> log_;
  ProcessingTime deadline_;
  bool has_worked_ = false;
};

class SqliteServer final : public Server {
 public:
  SqliteServer(std::string path, Query query, Duration timeout)
      : path_(std::move(path)), query_(std::move(query)), timeout_(timeout) {}

  std::string name() const override { return printable(path_); }
  std::optional<std::string> make_request(std::span<const Value> values, Arena& arena) const override {
    return encode_parameters(values, arena);
  }
  std::unique_ptr<Connection> make_connection(const std::atomic<bool>& cancelled) const override {
    return std::make_unique<SqliteConnection>(path_, query_, timeout_, cancelled);
  }

 private:
  std::string path_;
  Query query_;
  Duration timeout_;
};

}  // namespace

std::unique_ptr<Server> sqlite_server(const std::string& path, const Query& query,
                                      const RemoteOptions& options) {
  return std::make_unique<SqliteServer>(path, query, options.timeout);
}

}  // namespace ep::lookup

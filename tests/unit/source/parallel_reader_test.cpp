// Whatever the number of threads, a source writes the same records, rejections and state.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>

#include "connect/io/file.hpp"
#include "connect/source/file_feed.hpp"
#include "core/base/text.hpp"
#include "core/stream/wire.hpp"
#include "host/source/engine.hpp"
#include "sql/functions/library.hpp"
#include "support/catch.hpp"

namespace ep::source {
namespace {

constexpr int kSecondsApart = 15'000;

class Transcript final : public run::Destination {
 public:
  explicit Transcript(Buffer& text) : text_(text) {}

  void begin(const std::optional<Control>& /*start*/) override {}
  void write(const Event& event) override { writer_.append(text_, event); }
  void write(const Control& control) override { writer_.append(text_, control); }
  void flush() override {}
  void close() override {}

 private:
  Buffer& text_;
  RecordWriter writer_;
};

class SourceRun {
 public:
  SourceRun() {
    std::filesystem::create_directory(folder_);
    options.events.language = functions::standard_language();
    options.events.time = "t";
  }
  SourceRun(const SourceRun&) = delete;
  ~SourceRun() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  // `line` is given the number of a line, and a time that is somewhat out of order.
  template <typename Line>
  void add_file(std::string_view header, Line line) {
    std::ofstream file{paths_.emplace_back(folder_ / std::to_string(paths_.size()))};
    file << header;
    for (int n = 0; n < kLines; ++n)
      file << line(n, 1'767'258'000 + n + static_cast<int>(random_() % 50)) << '\n';
  }

  void check_threads_change_nothing() {
    const std::string expected = transcript(1);
    CHECK(std::ranges::count(expected, '\n') > kLines);
    CHECK(replicas_could_work_);
    for (const std::size_t threads : {2U, 7U}) {
      const std::string actual = transcript(threads);
      const auto same =
          static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
      CHECK(printable(actual.substr(same - 1, 200)) == printable(expected.substr(same - 1, 200)));
    }
  }

  Options options;

 private:
  static constexpr int kLines = 20'000;

  std::string transcript(std::size_t threads) {
    options.prescan_threads = threads;
    EventMaker maker{options.events};
    FileFeed feed{{.arguments = paths_}, options, maker};
    const run::Settings settings{.tool = "test", .errors_path = folder_ / "errors", .threads = threads};
    Buffer text;
    const int status = write_stream(feed, maker, options, settings, std::make_unique<Transcript>(text));
    replicas_could_work_ = maker.can_make_anywhere();
    StateWriter state;
    maker.save(state);
    feed.save(state);
    Stats stats;
    maker.report(stats);
    const std::string errors = io::read_file(*settings.errors_path);
    std::filesystem::remove(*settings.errors_path);
    return fmt::format("{}{}{}{}{}", status, text.view(), errors, state.bytes(), stats.json());
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / fmt::format("ep-source-{}", ::getpid());
  std::vector<std::string> paths_;
  std::mt19937 random_{3};
  bool replicas_could_work_ = false;
};

TEST_CASE_METHOD(SourceRun, "threads change nothing in JSON with bad records, arrays and edits") {
  for (int file = 0; file < 2; ++file) {
    add_file("", [](int n, int time) {
      if (n % 9000 == 8999) return std::string{"{\"t\":tru}"};
      const std::string event =
          fmt::format(R"({{"t":{},"v":"{}","x":1}})", time, n % 5000 == 4999 ? "bad" : "1");
      return n % 700 == 699 ? fmt::format("[{0},{0}]", event) : event;
    });
  }
  options.events.casts = {{"v", "integer"}};
  options.events.drop = {"x"};
  check_threads_change_nothing();
}

TEST_CASE_METHOD(SourceRun, "threads change nothing in dumps whose partitions come and go") {
  for (int file = 0; file < 2; ++file) {
    add_file("", [file](int n, int time) {
      return fmt::format(R"({{"topic":"t","partition":{},"offset":{},"tstype":"create","ts":1,"broker":1,)"
                         R"("headers":["h","{}"],"key":"k{}","payload":"{{\"t\":{}}}"}})",
                         n / 6000, n, n % 3, n, time + (file * kSecondsApart));
    });
  }
  options.timing.lateness = {Lateness::Kind::kDuration, std::chrono::seconds{20}};
  options.events.key_as = "key";
  options.events.headers = {{"h", "h"}};
  check_threads_change_nothing();
}

TEST_CASE_METHOD(SourceRun, "threads change nothing in a table") {
  add_file("t,note\n", [](int n, int time) { return fmt::format("{},\"a\n{}\"", time, n); });
  check_threads_change_nothing();
}

TEST_CASE_METHOD(SourceRun, "threads change nothing in a log whose lines take the time of the line before") {
  add_file("", [](int n, int /*time*/) {
    if (n % 10 > 7) return std::string{"\tat a.stack.Trace(Trace.java:1)"};
    return fmt::format("2026-01-01T09:{:02}:{:02}+00:00 gate sshd[1]: line {}", n / 60 % 60, n % 60, n);
  });
  options.events.time.reset();
  check_threads_change_nothing();
}

}  // namespace
}  // namespace ep::source

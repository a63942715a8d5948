#include <functional>
#include <memory>
#include <random>

#include "connect/sink/chart_layout.hpp"
#include "connect/sink/csv_layout.hpp"
#include "connect/sink/csv_text.hpp"
#include "connect/sink/html_layout.hpp"
#include "connect/sink/table_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/utf8.hpp"
#include "support/catch.hpp"

namespace ep::sink {
namespace {

using Lines = std::vector<std::string>;

// Drives a layout as a file target does.
class Sheet {
 public:
  using Maker = std::function<std::unique_ptr<Layout>()>;

  explicit Sheet(Maker make) : make_(std::move(make)) { renew(); }

  void append(const std::string& object) { layout_->append(out_, {.object = object}); }
  // Appends, releases, and returns what has been written since the last call.
  std::string page(const Lines& objects) {
    for (const std::string& object : objects) append(object);
    layout_->release(out_);
    return std::exchange(buffer_, {}).str();
  }
  std::string finish() {
    layout_->finish(out_);
    return page({});
  }
  void restart() {
    StateWriter saved;
    layout_->save(saved);
    StateReader reader{saved.bytes()};
    renew();
    layout_->restore(reader);
  }

 private:
  void renew() {
    layout_ = make_();
    layout_->use_log(log_);
  }

  Maker make_;
  MemoryChangeLog log_;
  std::unique_ptr<Layout> layout_;
  Buffer buffer_;
  Layout::Output out_{buffer_, [] {}};
};

Sheet::Maker csv_with(const CsvLayout::Options& options = {}) {
  return [options] { return std::make_unique<CsvLayout>(options); };
}

std::unique_ptr<Layout> make_table() { return std::make_unique<TableLayout>(); }

std::unique_ptr<Layout> make_chart() { return std::make_unique<ChartLayout>(Lines{}, 30); }

std::unique_ptr<Layout> make_small_page() {
  return std::make_unique<HtmlLayout>(
      HtmlLayout::Options{.warn = [](std::string_view) {}, .most_results = 20});
}

std::string csv(const Lines& objects, const CsvLayout::Options& options = {}) {
  return Sheet{csv_with(options)}.page(objects);
}

std::string table(const Lines& objects) { return Sheet{make_table}.page(objects); }

TEST_CASE("CSV has a column for every property of the rows that were held") {
  CHECK(csv({R"({"a":1,"b":"x"})", R"({"c":true,"a":12.50})"}) == "a,b,c\n1,x,\n12.50,,true\n");
  CHECK(csv({R"({"a":1,"a":2})"}) == "a\n2\n");
  CHECK(csv({"{}", R"({"a":null})", R"({"b":1})"}) == "a,b\n,\n,\n,1\n");
  CHECK(csv({R"({"a":null})", R"({"a":1})"}) == "a\n\"\"\n1\n");
  CHECK(csv({}).empty());
}

TEST_CASE("CSV cells are quoted where they must be, and are never formulas") {
  const std::vector<std::pair<std::string, std::string>> cells{{R"("a,b")", R"("a,b")"},
                                                               {R"("say \"hi\"")", R"("say ""hi""")"},
                                                               {R"("a\nb")", "\"a\nb\""},
                                                               {R"("")", R"("")"},
                                                               {"null", ""},
                                                               {"-5", "-5"},
                                                               {R"("-5.50")", "-5.50"},
                                                               {R"("-5+1")", "'-5+1"},
                                                               {R"("-")", "'-"},
                                                               {R"("\u003d1+1")", "'=1+1"},
                                                               {R"(" @x")", "' @x"},
                                                               {R"("\tx")", "\"'\tx\""},
                                                               {R"("+1,2")", R"("'+1,2")"},
                                                               {R"("a;=1")", R"("a;=1")"},
                                                               {R"({"k":[1,2]})", R"("{""k"":[1,2]}")"}};
  for (const auto& [raw, cell] : cells) {
    CHECK(csv({R"({"n":0,"=v":)" + raw + '}'}) == "n,'=v\n0," + cell + '\n');
  }
  CHECK(csv({R"({"a":"\u001b[2J"})"}, {.for_terminal = true}) == "a\n\\x1b[2J\n");
}

TEST_CASE("a property that comes after the CSV header starts a new one, unless columns were chosen") {
  Sheet sheet{csv_with()};
  CHECK(sheet.page({R"({"a":1})"}) == "a\n1\n");
  CHECK(sheet.page({R"({"a":2,"z":3})"}) == "\na,z\n2,3\n");
  CHECK(sheet.page({R"({"a":4})"}) == "4,\n");
  CHECK(csv({R"({"a":1,"z":3})"}, {.columns = {"b", "a", "a"}}) == "b,a,a\n,1,1\n");
}

TEST_CASE("CSV that is appended follows the header that is there") {
  const Lines header = parse_csv_header(csv({R"({"@t":1,"say \"a,b\"\n":2,"":3})"}));
  CHECK(csv({R"({"":6,"say \"a,b\"\n":5,"@t":4})"}, {.existing = header}) == "4,5,6\n");
  CHECK_THROWS_AS(csv({}, {.columns = {"x"}, .existing = header}), UsageError);
}

TEST_CASE("the CSV header is complete however many rows come before the last property") {
  Lines objects(3000, R"({"a":")" + std::string(1000, 'x') + "\"}");
  objects.emplace_back(R"({"b":1})");
  std::string expected = "a,b\n";
  for (int i = 0; i < 3000; ++i) expected += std::string(1000, 'x') + ",\n";
  CHECK((csv(objects) == expected + ",1\n"));
}

TEST_CASE("ever new properties do not widen a live CSV for ever") {
  Sheet sheet{csv_with()};
  std::string last;
  for (int i = 0; i <= 256; ++i) last = sheet.page({"{\"p" + std::to_string(i) + "\":1}"});
  CHECK(last == "\np256\n1\n");
}

TEST_CASE("a table aligns by display width and shows control characters as escapes") {
  CHECK(table({R"({"name":"日本","n":1})", R"({"name":"e\u0301","n":null})", R"({"n":[1]})"}) ==
        "name  n\n日本  1\ne\u0301     null\n      [1]\n");
  CHECK(table({R"({"\u001b":"a\nb\u202e\u009b\u200f"})"}) == "\\x1b\na\\nb\\u202e\\u009b\\u200f\n");
}

TEST_CASE("a table repeats its header when its columns move") {
  Sheet sheet{make_table};
  CHECK(sheet.page({R"({"a":10,"b":1})"}) == "a   b\n10  1\n");
  CHECK(sheet.page({R"({"a":1,"b":1000})"}) == "1   1000\n");
  CHECK(sheet.page({R"({"a":100})"}) == "a    b\n100\n");
  CHECK(sheet.page({R"({"c":1})"}) == "a    b     c\n           1\n");
}

TEST_CASE("a chart repeats its header when a value outgrows the scale, which then at least doubles") {
  Sheet sheet{make_chart};
  CHECK(sheet.page({R"({"name":"a","count":20})", R"({"name":"b","count":0.001})"}) ==
        "name  count  0              20\n"
        "a        20  █████████████████\n"
        "b     0.001  ▏\n");
  CHECK(sheet.page({R"({"name":"c","count":10})"}) == "c        10  ████████▌\n");
  CHECK(sheet.page({R"({"name":"d","count":21})"}) ==
        "\n"
        "name  count  0              40\n"
        "d        21  ████████▉\n");
}

TEST_CASE("a negative bar goes left from zero, and what is no number has no bar") {
  CHECK(Sheet{make_chart}.page({R"({"change":-5})", R"({"change":15})", R"({"change":0})",
                                R"({"change":null})", R"({"change":"NaN"})", R"({"change":1e999})", "{}"}) ==
        "change  -5    0             15\n"
        "    -5  ██████\n"
        "    15        ████████████████\n"
        "     0\n"
        "  null\n"
        "   NaN\n"
        " 1e999\n"
        "\n");
}

TEST_CASE("a chart has room for any number") {
  for (const std::string value : {"1.7e308", "-1.7e308", "5e-324", "-5e-324"}) {
    const std::string chart = Sheet{make_chart}.page({"{\"v\":" + value + '}', R"({"v":0})"});
    CHECK(chart.size() < 200);
    CHECK_FALSE(utf8::is_ascii(chart));
  }
}

TEST_CASE("a long label gives way to the bars, and cannot steer the terminal") {
  CHECK(Sheet{make_chart}.page({R"({"k":"日本語日本語日本語日本語","n":1})", R"({"k":"\u001b[2J","n":1})"}) ==
        "k                   n  0        1\n"
        "日本語日本語日本…   1  ██████████\n"
        "\\x1b[2J             1  ██████████\n");
}

TEST_CASE("a window is shown with no more digits than it needs") {
  const auto label = [](const std::string& start, const std::string& end) {
    return WindowLabels{}.label(R"({"windowStart":")" + start + R"(Z","windowEnd":")" + end + R"(Z"})");
  };
  CHECK(label("2026-03-10T00:00:00.000", "2026-03-20T00:00:00.000") == "2026-03-10 to 2026-03-20");
  CHECK(label("2026-03-10T23:00:00.000", "2026-03-11T00:00:00.000") == "2026-03-10 23:00-00:00");
  CHECK(label("2026-03-10T23:00:00.000", "2026-03-11T23:00:00.000") ==
        "2026-03-10 23:00 to 2026-03-11 23:00");
  CHECK(label("2026-03-10T00:00:00.000", "2026-03-10T00:00:10.000") == "2026-03-10 00:00:00-00:00:10");
  CHECK(label("2026-03-10T00:00:00.000", "2026-03-10T00:00:00.250") ==
        "2026-03-10 00:00:00.000-00:00:00.250");
  CHECK_FALSE(label("soon", "later"));
}

TEST_CASE("a layout that is saved and restored at any point writes the same") {
  const auto run = [](const Sheet::Maker& make, unsigned seed, bool restoring) {
    std::mt19937 dice{seed};
    Sheet sheet{make};
    std::string written;
    for (int i = 0; i < 30; ++i) {
      const std::string name(1, static_cast<char>('a' + dice() % 4));
      sheet.append("{\"" + name + "\":" + std::string(1 + dice() % 9, '7') + '}');
      if (dice() % 8 == 0) written += sheet.page({});
      if (dice() % 3 == 0 && restoring) sheet.restart();
    }
    return written + sheet.finish();
  };
  for (const Sheet::Maker& make :
       {csv_with(), Sheet::Maker{make_table}, Sheet::Maker{make_chart}, Sheet::Maker{make_small_page}}) {
    for (unsigned seed = 0; seed < 20; ++seed) CHECK(run(make, seed, true) == run(make, seed, false));
  }
}

}  // namespace
}  // namespace ep::sink

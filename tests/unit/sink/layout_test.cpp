#include <functional>
#include <memory>
#include <random>

#include "connect/sink/csv_layout.hpp"
#include "connect/sink/table_layout.hpp"
#include "core/base/error.hpp"
#include "support/catch.hpp"

namespace ep::formats {
namespace {

using Lines = std::vector<std::string>;

std::string page(run::Layout& layout, const Lines& objects) {
  Buffer out;
  for (const std::string& object : objects) layout.append(out, object);
  layout.release(out);
  return out.str();
}

std::string csv(const Lines& objects, const CsvLayout::Options& options = {}) {
  CsvLayout layout{options};
  return page(layout, objects);
}

std::string table(const Lines& objects) {
  TableLayout layout;
  return page(layout, objects);
}

TEST_CASE("CSV has a column for every property of the first rows") {
  CHECK(csv({R"({"a":1,"b":"x"})", R"({"c":true,"a":12.50})"}) == "a,b,c\n1,x,\n12.50,,true\n");
  CHECK(csv({R"({"a":1,"a":2})"}) == "a,a\n1,2\n");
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
                                                               {R"("-5")", "'-5"},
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

TEST_CASE("a property that comes after the CSV header rejects its event, unless columns were chosen") {
  CsvLayout layout{{}};
  CHECK(page(layout, {R"({"a":1})"}) == "a\n1\n");
  CHECK_THROWS_WITH(page(layout, {R"({"a":2,"z":3})"}), test::contains(R"(no column for "z")"));
  CHECK(page(layout, {R"({"a":4})"}) == "4\n");
  CHECK(csv({R"({"a":1,"z":3})"}, {.columns = {"b", "a"}}) == "b,a\n,1\n");
}

TEST_CASE("CSV that is appended follows the header that is there") {
  const std::string first = csv({R"({"@t":1,"say \"a,b\"\n":2,"":3})"});
  CHECK(csv({R"({"":6,"say \"a,b\"\n":5,"@t":4})"}, {.existing = first}) == "4,5,6\n");
  CHECK_THROWS_AS(csv({}, {.columns = {"x"}, .existing = first}), UsageError);
}

TEST_CASE("rows are held back only up to a limit") {
  CsvLayout layout{{}};
  Buffer out;
  for (int i = 0; i < 5000; ++i) layout.append(out, R"({"a":")" + std::string(1000, 'x') + "\"}");
  CHECK(out.size() == 2 + 5000 * 1001);
}

TEST_CASE("a table aligns by display width and shows control characters as escapes") {
  CHECK(table({R"({"name":"日本","n":1})", R"({"name":"e\u0301","n":null})", R"({"n":[1]})"}) ==
        "name  n\n日本  1\ne\u0301     null\n      [1]\n");
  CHECK(table({R"({"\u001b":"a\nb\u202e\u009b\u200f"})"}) == "\\x1b\na\\nb\\u202e\\u009b\\u200f\n");
}

TEST_CASE("a table repeats its header when its columns move") {
  TableLayout layout;
  CHECK(page(layout, {R"({"a":10,"b":1})"}) == "a   b\n10  1\n");
  CHECK(page(layout, {R"({"a":1,"b":1000})"}) == "1   1000\n");
  CHECK(page(layout, {R"({"a":100})"}) == "a    b\n100\n");
  CHECK(page(layout, {R"({"c":1})"}) == "a    b     c\n           1\n");
}

TEST_CASE("a layout that is saved and restored at any point writes the same") {
  using Maker = std::function<std::unique_ptr<run::Layout>()>;
  const auto run = [](const Maker& make, unsigned seed, bool restoring) {
    std::mt19937 dice{seed};
    std::unique_ptr<run::Layout> layout = make();
    Buffer out;
    for (int i = 0; i < 30; ++i) {
      try {
        const std::string name(1, static_cast<char>('a' + dice() % 4));
        layout->append(out, "{\"" + name + "\":" + std::string(1 + dice() % 9, '7') + '}');
      } catch (const RecordError& error) {
        out.append(error.what());
      }
      if (dice() % 8 == 0) layout->release(out);
      if (dice() % 3 != 0 || !restoring) continue;
      StateWriter saved;
      layout->save(saved);
      StateReader reader{saved.bytes()};
      layout = make();
      layout->restore(reader);
    }
    layout->release(out);
    return out.str();
  };
  for (const Maker& make : {Maker{[] { return std::make_unique<CsvLayout>(CsvLayout::Options{}); }},
                            Maker{[] { return std::make_unique<TableLayout>(); }}}) {
    for (unsigned seed = 0; seed < 20; ++seed) CHECK(run(make, seed, true) == run(make, seed, false));
  }
}

}  // namespace
}  // namespace ep::formats

#include "operators/detect/pattern/parser.hpp"

#include "operators/detect/pattern/explain.hpp"
#include "support/catch.hpp"

namespace ep::pattern {
namespace {

using Row = std::pair<std::string, std::string>;

std::string repeated(std::string_view text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_CASE("patterns are grouped as the grammar says") {
  for (const auto& [text, wanted] : std::vector<Row>{
           {"a and b or c", "(a and (b or c))"},
           {"a or b AND c -> d", "((a or b) and c) followed by d"},
           {"a->b Not Followed By c or d", "a followed by b not followed by (c or d)"},
           {"(a not followed by b) followed by ((c -> d))",
            "a not followed by b followed by c followed by d"},
           {"a -> (b not followed by c) not followed by d",
            "a followed by b not followed by c not followed by d"},
           {"a not followed by (b -> c)", "a not followed by (b followed by c)"},
           {"(a and b) and (c)", "((a and b) and c)"},
           {R"(>=3 "ER ""x" as t[note = ']' OR v[1] > 2] or 2 times `and`)",
            R"((>=3 "ER ""x" as t[note = ']' OR v[1] > 2] or 2 times `and`))"},
           {"größe -> by", "größe followed by by"},
       }) {
    CHECK(grouped(parse(text)) == wanted);
  }
}

TEST_CASE("a bad pattern gets a caret and a way forward") {
  CHECK_THROWS_WITH(
      parse("order folowed by shipment"),
      test::contains("  order folowed by shipment\n        ^^^^^^^ did you mean `followed by`?"));
  for (const auto& [text, wanted] : std::vector<Row>{
           {"", "expected a type, found the end of the pattern"},
           {"a followed b", "expected `by` after `followed`"},
           {"a not b", "write `a not followed by b`"},
           {"not a", "an absence follows something"},
           {"a followed by", "expected a type"},
           {"a -> b within 5m", "--within DUR"},
           {"ER Triage", "quote a name that has spaces"},
           {"order-created", R"(quote it: "order-created")"},
           {"404 -> a", R"(quote it: "404")"},
           {"\"a", "never closed"},
           {"(a", "this ( is never closed"},
           {"a)", "no ( is open"},
           {"a[v > 1", "this [ is never closed"},
           {"a[v > 1] as x", "an alias follows the type"},
           {"a as x -> b as x", "used twice"},
           {"2 (a or b)", "not to a group"},
           {"0 a", "from 1 to 10000"},
           {"99999999999999999999999 times a", "from 1 to 10000"},
           {"a and (b not followed by c)", "cannot stand inside `and`"},
           {"(a not followed by b -> c) or d", "cannot stand inside `or`"},
           {"a not followed by (b not followed by c)", "cannot stand inside a negated part"},
           {"a" + repeated(" and a", 8), "at most 8 operands"},
           {"a" + repeated(" -> a", 64), "at most 64 occurrences"},
           {repeated("(", 100'000), "at most 64 deep"},
       }) {
    CHECK_THROWS_WITH(parse(text), test::contains(wanted));
  }
}

}  // namespace
}  // namespace ep::pattern

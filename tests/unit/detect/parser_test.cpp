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
           {"a THEN b with c or d -> e", "a then (b with (c or d)) followed by e"},
           {"a then (b -> 0 to 2 c) then (>=2 times d and e)",
            "a then b followed by 0 to 2 c then (>=2 times d and e)"},
           {"then then with with to then 2 to -> 1 to 2 to",
            "then then (with with to) then 2 to followed by 1 to 2 to"},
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
           {"4 to 2 a", "from 4 to 10000"},
           {"2 to 4 times a", "events in a row"},
           {"0 to 2 a then 0 to 1 b", "must cover at least one event"},
           {"a not followed by 0 to 1 b", "a negated part must cover"},
           {"a not followed by b followed by 0 to 1 c", "to end the gap"},
           {"a not followed by b then c", "leaves no room"},
           {"a and b with c", "need parentheses"},
           {"2 times a" + repeated(" and 2 times a", 7), "would take too long"},
           {"20 times a" + repeated(" and 20 times a", 5), "would take too long"},
           {"50 times a" + repeated(" with 50 times a", 7), "would take too long"},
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

#include "operators/types/classifier.hpp"
#include "operators/types/encounters.hpp"
#include "operators/types/index_keys.hpp"
#include "operators/types/key_spelling.hpp"
#include "sql/functions/library.hpp"
#include "sql/value/compare.hpp"
#include "support/catch.hpp"

namespace ep::types {
namespace {

using namespace std::chrono_literals;

std::string key_of(std::string_view json) { return types::key_of(json, 1); }

// Describes each role of an event as its key and its types.
std::string roles_of(const Options& options, std::string_view object) {
  const std::vector<std::string> wanted{"a", "b"};
  json::Projection projection;
  SharedExpressions expressions{functions::standard_language(), projection};
  Classifier classifier{wanted, options, expressions};
  json::Fields fields;
  projection.scan(object, fields);
  const Event event{.object = object, .fields = &fields};
  expressions.begin_event();
  if (!classifier.find_types(event)) return "untyped";
  std::string text;
  for (const Role& role : classifier.roles(event)) {
    text += role.null_part != nullptr ? "NULL:" : std::string{role.spelling} + ':';
    for (const TypeId type : role.types) text += wanted[type];
    text += ' ';
  }
  return text;
}

TEST_CASE("an event has one role for each distinct key of its types") {
  const Options options{
      .type = "y", .definitions = {{"b", "v > 0"}}, .keys = {"k"}, .keys_for = {{"b", "j"}}};
  CHECK(roles_of(options, R"({"k":1})") == "untyped");
  CHECK(roles_of(options, R"({"y":"other","k":1})") == "1: ");
  CHECK(roles_of(options, R"({"y":"a","v":1,"k":1,"j":2})") == "1:a 2:b ");
  CHECK(roles_of(options, R"({"y":"a","v":1,"k":1,"j":"1"})") == "1:ab ");
  CHECK(roles_of(options, R"({"y":"b","v":1,"j":2})") == "2:b ");
  CHECK(roles_of(options, R"({"y":"a","v":1,"j":2})") == "NULL:a 2:b ");
  CHECK(roles_of({.type = "y", .keys = {"k", "j + 1"}}, R"({"y":"a","k":"x","j":2})") == R"(["x",3]:a )");
}

TEST_CASE("a usual key is spelled again from its bytes, and any other is known not to be") {
  for (const std::string_view json :
       {"42", R"("42")", "-0.5", R"("é \" x")", "true", R"(["a","b"])", R"("")"}) {
    const std::string key = key_of(json);
    Buffer spelling;
    append_spelling(spelling, key, find_number_parts(key, json).value());
    CHECK(spelling.view() == json);
  }
  for (const std::string_view json : {"7.0", "1e2", R"("\u0041")", R"({"b":"x", "a":"y"})"}) {
    CHECK(!find_number_parts(key_of(json), json));
  }
  CHECK(find_number_parts(key_of(R"("eu")") + key_of("7"), R"(["eu",7])") == 2);
  CHECK(find_number_parts("", "null") == 0);
  CHECK(show_key(key_of(R"("007")") + key_of(R"("7")")) == R"(["007",7])");
}

TEST_CASE("index keys of one kind are in the order of their strings") {
  const calendar::Zone zone = calendar::Zone::named(GENERATE("UTC", "+05:00", "America/New_York"));
  std::vector<Value> strings;
  for (const char* text : {"2024-03-10T02:30:00",
                           "2024-03-10T03:10:00",
                           "2024-03-10 03:00:00",
                           "2024-03-10 03:00",
                           "2024-03-10T03:00:00Z",
                           "2024-03-10T03:00:00.5Z",
                           "2024-03-10T03:00:00.000Z",
                           "2024-03-09T24:00:00Z",
                           "2024-03-10T00:00:00Z",
                           "2024-03-09T23:59:60.7Z",
                           "2024-03-10T00:00:00.5Z",
                           "2024-02-30T00:00:00Z",
                           "2024-03-10T07:00:00+05:00",
                           "2024-03-10T01:00:00-05:00",
                           "2024-03-10",
                           "2024-03-10T03",
                           "PT9S",
                           "PT7H",
                           "-PT1S",
                           "-PT2S",
                           "P1M",
                           "P7D",
                           "PT8",
                           "9",
                           "10",
                           "010",
                           "-2",
                           "-1",
                           "1a",
                           ""}) {
    strings.insert(strings.end(), {Value::string(text), Value::string(text).loose()});
  }
  Arena arena;
  for (const Value a : strings) {
    for (const Value b : strings) {
      const types::OrderKey first = types::order_key(a, types::Rounding::kUp, zone);
      const types::OrderKey second = types::order_key(b, types::Rounding::kUp, zone);
      CAPTURE(a.text(), b.text());
      if (first.kind != second.kind || first.kind == types::OrderKey{}.kind) continue;
      CHECK(((first <=> second) == (compare(a, b, zone, arena) <=> 0)));
    }
  }
}

TEST_CASE("the encounters of replicas add up") {
  Encounters first{2};
  Encounters second{2};
  first.open(key_of("1"), EventTime{0s});
  first.expected(0, key_of("1"), EventTime{9s});
  second.open(key_of("2"), EventTime{1s});
  second.expected(0, key_of("2"), EventTime{4s});
  second.expected(1, key_of(R"("x")"), EventTime{5s});
  first.absorb(second);
  first.absorb(second);
  CHECK(first.count(0) == 2);
  CHECK(first.describe_quickest(0, "b", "a") == "the quickest b came 3s after a, for key 2");
  CHECK(!first.quickest(1));
  CHECK_THAT(first.describe_unmet(1, "c", "a"), test::contains(R"(the first c had "x", the first a 1)"));
}

}  // namespace
}  // namespace ep::types

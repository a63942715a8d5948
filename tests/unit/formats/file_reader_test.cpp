#include "connect/formats/file_reader.hpp"

#include <fmt/format.h>

#include <string>

#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "support/catch.hpp"
#include "support/file_in_pieces.hpp"

namespace ep::formats {
namespace {

// "2:{...}" for a message in line 2, then any key and headers. A message with a problem has a "!" in front.
std::string show(const Message& message) {
  if (!message.problem.empty()) return fmt::format("!{}:{}", message.line, printable(message.original));
  std::string text = fmt::format("{}:{}", message.line, printable(message.payload.value_or("tombstone")));
  if (message.key) text += " key=" + printable(*message.key);
  for (const Header& header : message.headers) {
    text += fmt::format(" {}={}", header.name, printable(header.value.value_or("NULL")));
  }
  return text;
}

// With `restoring`, a new reader takes over after every message.
std::string read(std::string_view bytes, const ReadOptions& options, std::size_t piece, bool restoring) {
  test::FileInPieces file{bytes, piece, options};
  std::string shown;
  try {
    while (const Message* message = file.next()) {
      shown += show(*message) + " | ";
      if (restoring) file.resume();
    }
  } catch (const Failure& failure) {
    return shown + failure.what();
  }
  return shown + file.description();
}

struct Case {
  std::string_view bytes;
  std::string_view expected;
};

void check(std::initializer_list<Case> cases, const ReadOptions& options = {}) {
  for (const Case& each : cases) {
    INFO(printable(each.bytes));
    for (const std::size_t piece : {1U, 3U, 4096U}) {
      for (const bool restoring : {false, true}) {
        CHECK(read(each.bytes, options, piece, restoring) == each.expected);
      }
    }
  }
}

TEST_CASE("JSON is split into records however it is laid out") {
  check({
      {"", "JSON"},
      {"{}\n", "1:{} | JSON Lines"},
      {"\xef\xbb\xbf{\"a\":1}\r\n\r\n  {\"a\":2} \r\n{\"a\":3}",
       R"(1:{"a":1} | 3:{"a":2} | 4:{"a":3} | JSON)"},
      {"{\"a\":1}\n{\"a\":2}{\"a\":\"}{\"}\n", R"(1:{"a":1} | 2:{"a":2} | 2:{"a":"}{"} | JSON)"},
      {"{\"a\":1}\n{\"a\":2}  { \"a\":3} {}\n{}\n",
       R"(1:{"a":1} | 2:{"a":2} | 2:{ "a":3} | 2:{} | 3:{} | JSON Lines)"},
      {"{\"a\":1}\n{\"a\":\"{1} {2} {\"}\n", R"(1:{"a":1} | 2:{"a":"{1} {2} {"} | JSON Lines)"},
      {"{\n \"a\": [\n  {}\n ]\n}{\n \"b\": 2\n}\n", R"(1:{\n "a": [\n  {}\n ]\n} | 5:{\n "b": 2\n} | JSON)"},
      {"{\"a\":[\n{},\n1\n]}\n", R"(1:{"a":[\n{},\n1\n]} | JSON)"},
      {"[{\"a\":\"]\"},2,{}]\n[]\n[{}]", R"(1:{"a":"]"} | 1:2 | 1:{} | 3:{} | JSON)"},
      {"{}{}\n[1,2]\n[]", "1:{} | 1:{} | 2:[1,2] | JSON"},
      {"{}\n[1,2]\n{}\n", "1:{} | 2:[1,2] | 3:{} | JSON Lines"},
      {"{}\n% Reached end of topic t [0] at offset 1\nProcessed a total of 1 messages\n",
       "1:{} | JSON Lines"},
  });
}

TEST_CASE("a gzip header may come in pieces, with an extra field, a name and a comment") {
  Buffer member;
  REQUIRE(base64::decode(member, "H4sIHAAAAAAAAAIAeHluAGMAq1ZKVLIyrOUCAEaj6HQIAAAA"));
  check({{member.str() + member.str(), R"(1:{"a":1} | 2:{"a":1} | JSON Lines (gzip))"}});
}

TEST_CASE("a broken record costs its neighbours nothing") {
  check({
      {"{\"a\":1\n{\"a\":2}\n", R"(!1:{"a":1 | 2:{"a":2} | JSON Lines)"},
      {"{\"a\":\n{}\n{}\n", R"(!1:{"a": | 2:{} | 3:{} | JSON Lines)"},
      {"banner\n{} junk\n{}\n", "!1:banner | !2:{} junk | 3:{} | JSON Lines"},
      {"{}\n{\"a\":\"x\n{\"a\":[\n{}\n{\"a\":1\n",
       R"(1:{} | 2:{"a":"x | 3:{"a":[ | 4:{} | 5:{"a":1 | JSON Lines)"},
      {"{\n \"a\": \"x\n \"b\": 1\n}{}", R"(!1:{\n "a": "x\n "b": 1\n} | 4:{} | JSON)"},
      {"[\n {\n  \"a\": [1\n },\n {}\n]", R"(!2:{\n  "a": [1\n } | 5:{} | JSON)"},
      {"[\n {\n  \"a\": 1,\n {}\n]", R"(!2:{\n  "a": 1, | 4:{} | JSON)"},
  });
}

TEST_CASE("an input that is cut off gives its good records and then says so") {
  check({
      {"{}\n{\"a\":", R"(1:{} | !2:{"a": | JSON)"},
      {"[{},\n", "1:{} | in is cut off: it ends in the middle of an array, in line 2"},
  });
}

TEST_CASE("a record that is too long is stepped over") {
  check({{"{}\n{\"a\":\"0123456789\"}\n{\n \"a\": 123456789\n}\n{}\n",
          R"(1:{} | !2:{"a":"01 | !3:{\n "a":  | 6:{} | JSON Lines)"}},
        {.limits = {.max_record = 8}});
  check({{"a\r\n\n0123456789abcdef\nb", "1:a | 2: | !3:01234567 | 4:b | text"}}, {"text", {.max_record = 8}});
}

TEST_CASE("a wrapper that is too long for a record gives its elements one by one") {
  check(
      {
          {R"({"n":[1],"a":[{"k":"]"},{},3],"z":{}} {"a":[{}]})",
           R"(1:{"a":[{"k":"]"}]} | 1:{"a":[{}]} | 1:{"a":[3]} | 1:{"a":[],"z":{}} | 1:{"a":[{}]} | JSON)"},
          {"{\n \"a\": [\n  {\"k\": 1},\n  {\"k\": 2}\n ]\n}\n",
           R"(3:{"a":[{"k": 1}]} | 4:{"a":[{"k": 2}]} | 5:{"a":[]} | JSON)"},
          {"{\"a\":[{\"k\":1},{\"k\":2},{\"k\n{\"a\":[{}]}\n",
           R"(1:{"a":[{"k":1}]} | 1:{"a":[{"k":2}]} | 1:{"a":[{"k]} | 2:{"a":[{}]} | JSON Lines)"},
          {R"({"a":[{"k":1},{"k":2},{})",
           R"(1:{"a":[{"k":1}]} | 1:{"a":[{"k":2}]} | 1:{"a":[{}]} | in is cut off: it ends in the middle of an array, in line 1)"},
          {R"({"b":[{"k":1},{"k":2},{}]})", R"(!1:{"b":[{"k":1},{"k":2 | JSON)"},
      },
      {.limits = {.max_record = 20}, .wrapper_path = {"a"}});
}

TEST_CASE("records that were run together are found among many lines") {
  std::string text;
  std::string expected;
  for (std::size_t line = 1; line < 600; ++line) {
    const std::string record = fmt::format(R"({{"a":"{:{}}"}})", "", line % 3 == 0 ? line % 150 : 1);
    for (int copies = line % 7 == 0 && line > 300 ? 2 : 1; copies > 0; --copies) {
      text += record;
      expected += fmt::format("{}:{} | ", line, record);
    }
    text += '\n';
  }
  CHECK(read(text, {}, text.size(), false) == expected + "JSON Lines");
}

TEST_CASE("dumps give up their keys, headers and tombstones") {
  check({
      {"{\"topic\":\"t\",\"partition\":0,\"offset\":0,\"headers\":[\"h\",null,\"h\",\"\"],\"key\":\"\xff\","
       "\"payload\":null}",
       R"(1:tombstone key=\xff h=NULL h= | kcat dump)"},
      {R"({"topic":"t","timestamp":1,"partition":0,"offset":0} {"a":1})",
       R"(1:tombstone | !1:{"a":1} | rpk dump)"},
      {R"({"key":12,"offset":0,"partition":0,"payload":"","timestamp":"2025-03-03T10:00:00+01:00"})",
       "1:tombstone key=12 | kaf dump"},
      {R"({"Partition":0,"Offset":0,"Value":"AAAAAAE="})", R"(1:\x00\x00\x00\x00\x01 | kafkactl dump)"},
      {R"({"Partition":0,"Offset":0,"valueSchema":"{}","valueSchemaId":1,"Value":"{}"})",
       "1:{} | kafkactl dump"},
      {R"([{"topic":"t","key":null,"value":null,"partition":0,"offset":0},
           {"topic":"t","key":"YW5u","value":"e30=","partition":0,"offset":1}])",
       "1:tombstone | 2:{} key=ann | rest-proxy-binary dump"},
      {R"({"partitionID":0,"offset":0,"value":{"payload":{"n":"1"},"rawPayload":"eyJuIjoxfQ==","encoding":"json"}})",
       R"(1:{"n":1} | redpanda-console dump)"},
      {R"({"eventSource":"aws:kafka","records":{}}{"eventSource":"aws:kafka","records":{"t-0":[{"partition":0,"offset":0,)"
       R"("headers":[{"h":[-61,-87]}]}],"t-1":[{"partition":1,"offset":0,"value":"e30="}]}})",
       "1:tombstone h=é | 1:{} | lambda-msk dump"},
  });
}

TEST_CASE("the console consumer's columns are each optional") {
  check({
      {"k\t{}\nnull\tnull\n", "1:{} key=k | 2:tombstone | kafka-console-consumer dump"},
      {"Option --property is deprecated and will be removed.\n"
       "The consumer rebalance protocol (KIP-848) is production-ready!\nOffset:0\t{}\n",
       "3:{} | kafka-console-consumer dump"},
      {"{\"id\":1}\t{}\n", R"(1:{} key={"id":1} | kafka-console-consumer dump)"},
      {"{\"id\":1}\tnull\n", R"(1:tombstone key={"id":1} | kafka-console-consumer dump)"},
      {"a\t{}\n b\t{}\n\t{ }\n\tnull\n",
       "1:{} key=a | 2:{} key= b | 3:{ } key= | 4:tombstone key= | kafka-console-consumer dump"},
      {"Offset:1\tk\tdisk full\tsda1\n", R"(1:disk full\tsda1 key=k | kafka-console-consumer dump)"},
      {"NO_TIMESTAMP\tOffset:1\tDelivery:1\tNO_HEADERS\t{}\nWARN x\n",
       "1:{} | !2:WARN x | kafka-console-consumer dump"},
      {"Offset:1\ta:1,2,b:null\tk\t{\"a\":\t{}}\n",
       R"(1:{"a":\t{}} key=k a=1,2 b=NULL | kafka-console-consumer dump)"},
      {"Offset:1\t{\n  \"a\": 1\n}\nOffset:2\tx\ny\nOffset:3\t{}",
       R"(1:{\n  "a": 1\n} | 4:x\ny | 6:{} | kafka-console-consumer dump)"},
  });
}

TEST_CASE("the console consumer's values may stand alone, unless other records have labels") {
  check({{"null\n{\"a\":1}\nWARN x\nnull\n{}\nProcessed a total of 4 messages\n",
          R"(1:tombstone | 2:{"a":1} | !3:WARN x | 4:tombstone | 5:{} | kafka-console-consumer dump)"},
         {"Offset:1\t{}\nnull\n{}\n", "1:{} | !2:null | !3:{} | kafka-console-consumer dump"}},
        {.format = "kafka-console-consumer"});
}

TEST_CASE("a damaged Avro block says how many records it costs") {
  using namespace std::string_literals;
  const std::string marker(16, '#');
  const std::string bytes = "Obj\1\2\26avro.schema\14\"long\"\0"s + marker + "\10\2\200" + marker;
  test::FileInPieces file{bytes, bytes.size(), {}};
  const Message* message = file.next();
  REQUIRE(message != nullptr);
  CHECK(std::string{message->problem} ==
        "invalid Avro: the data ends in the middle of a value (this costs 4 records of its block)");
}

TEST_CASE("ordinary events are not taken for a dump") {
  for (const std::string_view event : {
           R"({"key":"a","value":"{}","offset":1})",
           R"({"topic":"t","partition":0,"offset":1,"key":"a","payload":"{}","user":"ann"})",
           R"({"topic":"t","partition":"east","offset":1,"key":"a","payload":"{}"})",
           R"({"topic":"t","partition":0,"offset":1,"key":"a","value":21.5})",
           R"({"topic":"t","partition":0,"offset":1,"timestamp":1740996000,"value":21.5})",
           R"({"Partition":0,"Offset":1,"Value":3})",
           R"({"eventSource":"aws:s3","records":{}})",
           R"({"_ep":{"control":"start","version":1},"a":1})",
       }) {
    CHECK(read(event, {}, 4096, false) == fmt::format("1:{} | JSON", event));
  }
}

}  // namespace
}  // namespace ep::formats

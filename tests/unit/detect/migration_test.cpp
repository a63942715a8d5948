// Checkpoints that an earlier release of ep-detect wrote.
#include <fstream>

#include "core/base/base64.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "operators/common/tools.hpp"
#include "support/operator_support.hpp"

namespace ep::test {
namespace {

Lines elements_of(std::string_view array) {
  Lines elements;
  for (const std::string_view element : json::Elements{array}) elements.emplace_back(element);
  return elements;
}

Lines resume(std::string_view saved_case, std::size_t threads) {
  Lines arguments = elements_of(json::find_member(saved_case, "arguments"));
  for (std::string& argument : arguments) argument = json::unquote(argument);
  std::vector<std::unique_ptr<cli::Tool>> tools;
  const auto prepare = [&] { return tools.emplace_back(operators::detect_tool())->prepare(arguments); };
  Harness harness{[&] { return prepare().op; }};

  Buffer bytes;
  REQUIRE(base64::decode(bytes, json::unquote(json::find_member(saved_case, "state"))));
  StateReader old{bytes.view(), 1};
  StateWriter state;
  prepare().migrate(old, {.input_names = {"stdin"}}, state, harness.log);
  REQUIRE(old.at_end());
  harness.state = state.bytes();
  harness.resume(threads);

  // A record is a time, and an event unless it is a watermark.
  for (const std::string& record : elements_of(json::find_member(saved_case, "rest"))) {
    const Lines fields = elements_of(record);
    const EventTime time = at(std::chrono::seconds{std::stoi(fields[0])});
    fields.size() == 1 ? harness.watermark(time) : harness.event(fields[1], time);
    if (threads > 1 && fields.size() == 1) harness.restart();
  }
  harness.end();
  return harness.out.events;
}

TEST_CASE("a checkpoint of format 1 resumes with the output of the run that wrote it") {
  std::ifstream file{"data/checkpoints/detect-v1.jsonl"};
  std::size_t cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    INFO(line);
    REQUIRE(resume(line, cases % 4 == 0 ? 3 : 1) == elements_of(json::find_member(line, "matches")));
  }
  CHECK(cases >= 40);
}

}  // namespace
}  // namespace ep::test

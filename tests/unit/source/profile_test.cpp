#include "connect/source/events/profile.hpp"

#include "support/catch.hpp"

namespace ep::source {
namespace {

TEST_CASE("a candidate for --time that spells a date gets a note, unless a format is given") {
  const auto note_with = [](const std::string& format) {
    Profile profile{{.format = format}};
    profile.add(R"({"ts":"20260101090000"})", "file");
    return profile.properties().at(0).time_problem;
  };
  CHECK_THAT(note_with(""), test::contains("give --time-format yyyyMMddHHmmss"));
  CHECK(note_with("millis").empty());
  CHECK(note_with("yyyyMMddHHmmss").empty());
}

}  // namespace
}  // namespace ep::source

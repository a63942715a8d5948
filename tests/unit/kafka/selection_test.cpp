#include "connect/kafka/selection.hpp"

#include "core/base/error.hpp"
#include "support/catch.hpp"

namespace ep::kafka {
namespace {

std::int64_t millis_of(std::string_view text) {
  return parse_bound("--from", text, {}, ProcessingTime{std::chrono::hours{3}}).millis;
}

TEST_CASE("a bound is a time or a duration ago, but no number that means something else") {
  CHECK(millis_of("2026-01-01T09:00Z") == 1'767'258'000'000);
  CHECK(millis_of("1767258000") == 1'767'258'000'000);
  CHECK(millis_of("2h") == 3'600'000);
  CHECK(millis_of("20260101090000") == 1'767'258'000'000);
  CHECK_THROWS_AS(millis_of("42"), UsageError);
}

TEST_CASE("partitions are chosen by numbers and ranges") {
  const PartitionChoice choice = PartitionChoice::list("4-6, 0,5");
  for (int partition = 0; partition < 8; ++partition) {
    CHECK(choice.contains(partition) == (partition == 0 || (partition >= 4 && partition <= 6)));
  }
  for (const char* text : {"", "1,", "3-1", "-1", "a"}) {
    INFO(text);
    CHECK_THROWS_AS(PartitionChoice::list(text), UsageError);
  }
}

}  // namespace
}  // namespace ep::kafka

#include "connect/avro/container.hpp"

#include <string>
#include <vector>

#include "support/catch.hpp"

namespace ep::avro {
namespace {

using namespace std::string_literals;

// Blocks of three longs, of none, of one long and a cut one, and of one more.
std::string sample() {
  const std::string marker(16, '#');
  const std::string header = "Obj\1\2\26avro.schema\14\"long\"\0"s + marker;
  return header + "\6\6\2\4\6" + marker + "\0\0"s + marker + "\4\4\10\200" + marker + "\2\2\12" + marker;
}

// Reads from `offset` in pieces of `step` bytes, until `records` holds `limit`.
void read(ContainerReader& reader, std::size_t offset, std::size_t step, std::size_t limit,
          std::vector<std::string>& records) {
  const std::string bytes = sample();
  for (; offset < bytes.size(); offset += step) {
    std::string_view piece = std::string_view{bytes}.substr(offset, step);
    while (records.size() < limit) {
      const ContainerReader::Record* record = reader.next(piece);
      if (record == nullptr) break;
      records.emplace_back(record->error.empty() ? record->text : "rejected");
    }
  }
}

TEST_CASE("a container goes on from any record, in pieces of any size") {
  const std::vector<std::string> all{"1", "2", "3", "4", "rejected", "5"};
  for (const std::size_t step : {1, 7, 1000}) {
    for (std::size_t before = 0; before <= all.size(); ++before) {
      std::vector<std::string> records;
      ContainerReader first{"sample", {}};
      read(first, 0, step, before, records);
      StateWriter saved;
      first.save(saved);

      ContainerReader second{"sample", {}};
      StateReader state{saved.bytes()};
      read(second, second.restore(state), step, SIZE_MAX, records);
      CHECK(records == all);
      CHECK_NOTHROW(second.finish());
    }
  }
}

}  // namespace
}  // namespace ep::avro

// Each shortcut against the plain way of doing the same.
#include <random>
#include <set>

#include "core/base/hash_index.hpp"
#include "core/base/simd.hpp"
#include "support/catch.hpp"
#include "support/instructions.hpp"

namespace ep {
namespace {

TEST_CASE("vector code sees every byte as plain code does") {
  const simd::Instructions instructions = test::each_instruction_set();
  const simd::Literal literal{std::string(20, 'x')};
  for (int byte = 0; byte < 256; ++byte) {
    std::string window(kWindow, 'x');
    window[static_cast<std::size_t>(byte * 7 % kWindow)] = static_cast<char>(byte);
    const auto answers = [&]<typename Vector>() {
      const Vector bytes{window.data()};
      return std::array{bytes.equal('"'),
                        bytes.bracket('{'),
                        bytes.between(0, 0x1F),
                        bytes.between('0', '9'),
                        bytes.string_stops(),
                        Mask{bytes.is_ascii()},
                        Mask{Vector::stands_at(literal, window.data())}};
    };
    const auto expected = answers.operator()<simd::Plain>();
    CHECK(simd::run(instructions, answers) == expected);
    CHECK((expected.back() != 0) == window.starts_with(std::string(20, 'x')));
  }
}

TEST_CASE("a hash index holds what a set holds, also when hashes collide") {
  constexpr HashIndex::Id kIds = 300;
  std::mt19937 random{2};
  HashIndex index;
  std::set<HashIndex::Id> ids;
  for (int round = 0; round < 20'000; ++round) {
    const HashIndex::Id id = random() % kIds;
    const std::uint32_t hash = id % 97 * 0x9E37'79B1;
    const bool held = ids.contains(id);
    if (index.find(hash, [&](HashIndex::Id found) { return found == id; }) !=
        (held ? id : HashIndex::kNone)) {
      FAIL("round " << round);
    }
    if (index.guess(hash) >= kIds || index.size() != ids.size()) FAIL("round " << round);
    if (held) {
      index.erase(hash, id);
      ids.erase(id);
    } else {
      index.insert(hash, id);
      ids.insert(id);
    }
  }
}

}  // namespace
}  // namespace ep

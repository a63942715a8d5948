// Each shortcut against the plain way of doing the same.
#include <random>
#include <set>

#include "core/base/hash_index.hpp"
#include "core/base/newlines.hpp"
#include "core/base/short_text.hpp"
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

TEST_CASE("newlines are found however a stream is read and consumed") {
  const simd::Instructions instructions = test::each_instruction_set();
  std::mt19937 random{1};
  for (const std::size_t usual_line : {1, 3, 70, 10'000}) {
    std::string stream(100'000, 'x');
    for (char& byte : stream) byte = random() % usual_line == 0 ? '\n' : byte;
    Newlines newlines{instructions};
    for (std::size_t begin = 0, end = 0; end < stream.size();) {
      const std::string_view text = std::string_view{stream}.substr(begin, end - begin);
      const std::size_t found = newlines.find(text, begin);
      if (found != text.find('\n')) FAIL("lines of " << usual_line << ", from " << begin << " to " << end);
      if (random() % 16 == 0) {
        begin += random() % (text.size() + 1);
      } else if (found == std::string_view::npos) {
        end = std::min(end + random() % 9000, stream.size());
      } else {
        begin += found + 1;
        if (random() % 2 == 0) newlines.skip();
      }
    }
  }
}

TEST_CASE("no byte of a short text goes unseen") {
  for (std::size_t size = 0; size < 20; ++size) {
    const std::string plain(size, ']');
    CHECK(is_same_text(plain, std::string(size, ']')));
    CHECK_FALSE(is_same_text(plain, plain + ']'));
    CHECK_FALSE(has_backslash(plain));
    for (std::size_t at = 0; at < size; ++at) {
      std::string other = plain;
      other[at] = '\\';
      CHECK_FALSE(is_same_text(plain, other));
      CHECK(has_backslash(other));
    }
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

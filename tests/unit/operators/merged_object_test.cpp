#include "operators/summarize/merged_object.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "support/operator_support.hpp"

namespace ep::operators {
namespace {

// What MergedObject does, with no thought for speed.
class PlainMerge {
 public:
  void assign(std::size_t name, const std::string& text, EventTime time) {
    const auto known = std::ranges::find(members_, name, &Member::name);
    if (known == members_.end()) {
      members_.push_back({name, text, time});
    } else if (time >= known->time) {
      *known = {name, text, time};
    }
  }

  std::string json() const {
    std::vector<std::string> texts;
    for (const Member& member : members_) {
      if (!member.text.ends_with(":null")) texts.push_back(member.text);
    }
    return fmt::format("{{{}}}", fmt::join(texts, ","));
  }

 private:
  struct Member {
    std::size_t name;
    std::string text;
    EventTime time;
  };
  std::vector<Member> members_;
};

std::string json_text_of(const MergedObject& object) {
  Buffer out;
  object.append_json(out);
  return out.str();
}

TEST_CASE("a merged object agrees with a plain one as its members grow, shrink and go") {
  MergedObject merged;
  Buffer scratch;
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const std::size_t names = 1 + random() % 40;
    merged.clear();
    PlainMerge plain;
    for (unsigned step = 0; step < 200; ++step) {
      const EventTime time = test::at(std::chrono::seconds{step + random() % 10});
      std::vector<std::string> texts;
      for (std::size_t count = random() % 4; count > 0; --count) {
        const std::size_t name = random() % names;
        const std::string_view letter = random() % 4 == 0 ? "\\u006d" : "m";
        const std::string filler(random() % 5, static_cast<char>('a' + step % 26));
        const std::string value = random() % 6 == 0 ? "null" : fmt::format(R"("{}")", filler);
        texts.push_back(fmt::format(R"("{}{}":{})", letter, name, value));
        plain.assign(name, texts.back(), time);
      }
      merged.merge(fmt::format("{{{}}}", fmt::join(texts, ",")), time, scratch);
      REQUIRE(json_text_of(merged) == plain.json());
    }
  }
}

TEST_CASE("a merged object does not keep the values that were replaced") {
  MemoryAccount memory;
  const MemoryAccount::Scope charged{&memory};
  MergedObject merged;
  Buffer scratch;
  for (std::size_t size = 1000; size > 0; --size) {
    merged.merge(fmt::format(R"({{"a":"{}"}})", std::string(size, 'x')), {}, scratch);
    const std::uint64_t bytes = memory.bytes();
    const MemoryAccount::Scope uncharged{nullptr};
    REQUIRE(bytes < 10 * size + 2000);
  }
}

}  // namespace
}  // namespace ep::operators

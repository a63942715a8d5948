// Seeded random JSON that is hard on readers: escapes, Unicode, odd numbers, spacing and repeated names.
#pragma once

#include <array>
#include <random>
#include <string>
#include <string_view>

namespace ep::test {

class RandomJson {
 public:
  explicit RandomJson(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string object(int depth = 3) {
    std::string text = '{' + space();
    for (std::size_t i = below(7); i > 0; --i) {
      text += member(depth);
      if (i > 1) text += ',' + space();
    }
    return text + '}';
  }

  std::string member(int depth = 3) {
    std::string text = pick(kKeys);
    text += space() + ':';
    text += space();
    text += value(depth - 1);
    return text + space();
  }

  // One to three bytes changed, added or removed.
  std::string damaged(std::string text) {
    constexpr std::string_view kBytes = "{}[]\",:\\ \t\n0-+.eEtfnu\x01\x7f\x80\xc3\xed\xff";
    for (std::size_t i = 1 + below(3); i > 0 && !text.empty(); --i) {
      const std::size_t at = below(text.size());
      const std::size_t removed = below(2);
      const std::size_t added = below(2);
      text.replace(at, removed, added, kBytes[below(kBytes.size())]);
    }
    return text;
  }

 private:
  static constexpr std::array<std::string_view, 12> kKeys{
      R"("a")",   R"("b")",         R"("id")",  R"("\u0061")",
      R"("")",    R"("customer")",  R"("é")",   R"("a\"b")",
      R"("_ep")", R"("\u005f_ep")", R"("dip")", R"("a rather long name, with: {braces}")"};
  static constexpr std::array<std::string_view, 12> kScalars{
      "true", "false", "null", "0", "-0", "7", "12.50", "-1e5", "1E+2", "0.5e-3", "1234567890123", "-42"};
  static constexpr std::array<std::string_view, 12> kPieces{
      "x",         "é",
      "😀",        R"(\")",
      R"(\\)",     R"(\n)",
      R"(\u00e9)", R"(\ud83d\ude00)",
      "}",         R"(\"id\":)",
      ",",         "a run of plain text that is longer than one window of the scanner."};

  template <typename Choices>
  std::string pick(const Choices& choices) {
    return std::string{choices[below(choices.size())]};
  }

  std::string space() { return below(8) == 0 ? pick(std::array{" ", "\t", "  ", "\r"}) : ""; }

  std::string value(int depth) {
    const std::size_t kind = below(depth > 0 ? 6 : 4);
    if (kind < 2) return pick(kScalars);
    if (kind == 4) return object(depth);
    std::string text = kind == 5 ? "[" : "\"";
    for (std::size_t i = below(4); i > 0; --i) {
      text += kind == 5 ? value(depth - 1) + (i > 1 ? "," : "") : pick(kPieces);
      text += kind == 5 ? space() : "";
    }
    return text + (kind == 5 ? ']' : '"');
  }

  std::mt19937 random_;
};

}  // namespace ep::test

// The events of a stream mostly repeat a few shapes: the same keys and punctuation around other values. This
// is an automaton of the shapes seen so far. Each step compares the text between two values with what stood
// there before, and crosses the next value, so it neither parses keys nor looks them up.
//
// Steps are learned only from valid JSON, and a state stands for one stack of open containers. So whatever
// the automaton accepts is valid, even a mix of steps that no single event had. On anything else it just says
// no.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "json/projection.hpp"

namespace ep::json {

class Shapes {
 public:
  // Both fill `values` from slot 1 on. check() reads everything, and skim() stops when it has all it wants.
  bool check(std::string_view object, std::string_view* values, std::size_t max_depth);
  bool skim(std::string_view object, std::string_view* values);

  // Offers an object that was refused. It is learned if that stays a small part of the work.
  void offer(std::span<const Projection::Node> nodes, std::string_view object);

 private:
  friend class ShapeLearner;

  static constexpr std::size_t kLongestText = 16;
  static constexpr std::size_t kLongestObject = 16384;
  static constexpr std::size_t kMostSteps = 4096;

  // A wanted value begins or ends at this offset in a step's text.
  struct Mark {
    std::uint8_t slot;
    std::uint8_t offset;
    bool ends;
  };

  struct Step {
    enum class Then : std::uint8_t { kString, kScalar, kMoreText, kEnd };

    std::array<std::uint64_t, 2> text{};
    std::array<std::uint64_t, 2> text_mask{};
    std::uint32_t size = 0;
    std::uint16_t next = 0;         // The first step of the state that this one leads to.
    std::uint16_t alternative = 0;  // Another step from the same state, or 0.
    std::uint16_t first_mark = 0;
    std::uint8_t marks = 0;
    Then then = Then::kEnd;
    bool completes = false;  // Every wanted value has ended by the end of its text.
  };

  template <bool kCheck>
  bool follow(std::string_view object, std::string_view* values);

  std::vector<Step> steps_;
  std::uint16_t start_ = 0;
  std::vector<Mark> marks_;
  std::map<std::string, std::uint16_t> first_steps_;  // By the name of a state.
  std::size_t deepest_ = 0;
  std::size_t slots_ = 0;
  std::size_t allowance_ = 4 * kLongestObject;  // The bytes that may be learned.
  // The object in hand, and zeros after it, which stop every loop.
  std::vector<char> padded_ = std::vector<char>(kLongestObject + 2 * kLongestText);
};

}  // namespace ep::json

// The events of a stream mostly repeat a few shapes: the same keys and punctuation around other values. This
// is an automaton of the shapes seen so far. Each step compares the text between two values with what stood
// there before, and crosses the next value, so it neither parses keys nor looks them up.
//
// Steps are learned only from valid JSON, and a state stands for one stack of open containers. So whatever
// the automaton accepts is valid, even a mix of steps that no single event had. On anything else it just says
// no.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/simd.hpp"
#include "core/json/last_key_finder.hpp"
#include "core/json/projection.hpp"

namespace ep::json {

class Shapes {
 public:
  explicit Shapes(simd::Instructions instructions) : instructions_(instructions) {}

  // Both fill `values` from slot 1 on. skim() is for an object that was validated before, and stops after the
  // last wanted member.
  bool check(std::string_view object, std::string_view* values, std::size_t max_depth);
  bool skim(std::string_view object, std::string_view* values);

  // Describes the last object that check() accepted. See Fields::may_have_reserved_key().
  bool met_reserved_key() const { return met_reserved_key_; }

  // Offers an object that was refused. Its shape is learned, unless learning has taken too much of the time.
  void offer(std::span<const Projection::Node> nodes, std::string_view object);

 private:
  friend class ShapeLearner;

  static constexpr std::size_t kLongestObject = 16384;
  static constexpr std::size_t kMostSteps = 4096;

  // A wanted value begins or ends at this offset in a step's text.
  struct Mark {
    Slot slot;
    std::uint8_t offset;
    bool ends;
  };

  struct alignas(32) Step {
    // What follows the text.
    enum class Then : std::uint8_t { kString, kScalar, kMoreText, kEnd };

    simd::Literal text;
    std::uint32_t size = 0;
    Then then = Then::kEnd;
    bool after_reserved_key = false;
    bool ends_in_wanted_value = false;
    const Step* next = nullptr;   // The first step of the state that this one leads to.
    Step* alternative = nullptr;  // Another step from the same state.
    std::vector<Mark> marks;
  };

  template <typename Vector>
  class Text;
  template <typename Vector>
  class TextInPlace;

  template <typename Vector>
  const Step* first_step(std::string_view object) const;
  template <typename Vector>
  bool skim_beginning(const Step* step, std::string_view object, std::string_view* values);
  template <typename AnyText>
  bool follow(const AnyText& text, const Step* step, std::string_view object, std::size_t last_key,
              std::string_view* values);

  simd::Instructions instructions_;
  LastKeyFinder wanted_keys_;
  std::deque<Step> steps_;
  const Step* start_ = nullptr;
  std::map<std::string, Step*> first_steps_;  // By the name of a state.
  bool met_reserved_key_ = false;
  std::size_t deepest_ = 0;
  std::size_t slots_ = 0;
  std::size_t refused_bytes_ = 0;
  std::size_t learned_bytes_ = 0;
  std::size_t shortfall_ = 0;  // By how much attempts to stop early have cost more than they saved, lately.
  std::size_t full_skims_left_ = 0;

  // The memory of a Text.
  std::vector<char> padded_ = std::vector<char>(kLongestObject + 2 * kWindow);
  std::vector<Mask> stops_ = std::vector<Mask>(2 * (kLongestObject / kWindow + 2));
};

}  // namespace ep::json

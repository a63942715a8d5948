#include "core/json/shapes.hpp"

#include <cstring>

#include "core/base/utf8.hpp"
#include "core/json/tokens.hpp"

namespace ep::json {

// A copy of the object, followed by zeros that stop every loop, with a bitmap of the bytes that can end a
// string. The next value cannot be read until this one's end is known, and the bitmap gives that in half the
// time that a vector comparison takes.
class Shapes::Text {
 public:
  Text(char* bytes, Mask* stops) : bytes_(bytes), stops_(stops) {}

  // Returns whether all is ASCII.
  template <typename Vector>
  bool assign(std::string_view object) {
    const std::size_t size = object.size();
    bool ascii = true;
    Mask* word = stops_;
    Mask previous = 0;
    const auto stops_at = [&](const char* bytes) {
      const Vector window{bytes};
      ascii &= window.is_ascii();
      return window.string_stops();
    };
    // Loads from the original, since a load from the copy would wait for the stores.
    const auto copy_window = [&](std::size_t at) {
      const Mask stops = stops_at(&object[at]);
      std::memcpy(bytes_ + at, &object[at], kWindow);
      return stops;
    };
    const auto map = [&](Mask stops) {
      *word++ = previous >> kStride | stops << kStride;
      *word++ = previous = stops;
    };

    std::memset(bytes_ + size, 0, kWindow);
    if (size < kWindow) {
      object.copy(bytes_, size);
      map(stops_at(bytes_));
    } else {
      std::size_t at = 0;
      for (; at + kWindow < size; at += kWindow) map(copy_window(at));
      map(copy_window(size - kWindow) >> (at + kWindow - size));
    }
    map(~Mask{0});
    return ascii;
  }

  const char* at(std::size_t offset) const { return bytes_ + offset; }

  // These two move `at` over a value, and return whether it is valid.
  bool cross_scalar(std::size_t& at) const {
    const char* const end = skip_scalar(bytes_ + at);
    if (end != nullptr) at = static_cast<std::size_t>(end - bytes_);
    return end != nullptr;
  }

  // Moves from the first byte of a string to its closing quote.
  bool cross_string(std::size_t& at) const {
    while (true) {
      const Mask ahead = stops_[at / kStride + 1] >> (at % kStride);
      if (ahead == 0) [[unlikely]] {
        at += kStride;
        continue;
      }
      at += first_bit(ahead);
      if (bytes_[at] == '"') [[likely]] {
        return true;
      }
      if (bytes_[at] != '\\' || !is_escape(bytes_ + at + 1)) return false;
      at += 2;  // The digits of a \u are plain text.
    }
  }

 private:
  // The words of the map overlap: word i + 1 is of the window at i * kStride. So from any byte, one word
  // shows at least this many.
  static constexpr std::size_t kStride = kWindow / 2;

  char* bytes_;
  Mask* stops_;
};

template <typename Vector, bool kCheck>
bool Shapes::follow(std::string_view object, std::string_view* values) {
  // Where keys come in any order, most objects are refused here, before they are copied.
  const Step* step = start_;
  while (object.size() >= simd::Literal::kLongest && !Vector::stands_at(step->text, object.data())) {
    step = step->alternative;
    if (step == nullptr) return false;
  }

  Text text{padded_.data(), stops_.data()};
  const bool ascii = text.assign<Vector>(object);
  for (std::size_t slot = 1; slot < slots_; ++slot) values[slot] = {};

  for (std::size_t at = 0;;) {
    std::size_t after = at + step->size;
    const bool fits = Vector::stands_at(step->text, text.at(at)) &&
                      (step->then != Step::Then::kScalar || text.cross_scalar(after));
    if (!fits) {
      step = step->alternative;
      if (step == nullptr) return false;
      continue;
    }
    if (!step->marks.empty()) [[unlikely]] {
      for (const Mark& mark : step->marks) {
        const char* const place = object.data() + at + mark.offset;
        values[mark.slot] = {mark.ends ? values[mark.slot].data() : place, place};
      }
    }
    if (step->then == Step::Then::kString) {
      if (!text.cross_string(after)) return false;
    } else if (step->then == Step::Then::kEnd) {
      met_reserved_key_ = step->after_reserved_key;
      return after == object.size() && (!kCheck || ascii || utf8::is_valid(object));
    }
    at = after;
    step = step->next;
  }
}

bool Shapes::check(std::string_view object, std::string_view* values, std::size_t max_depth) {
  if (start_ == nullptr || object.size() > kLongestObject || deepest_ > max_depth) return false;
  return simd::run(instructions_,
                   [=, this]<typename Vector>() { return follow<Vector, true>(object, values); });
}

bool Shapes::skim(std::string_view object, std::string_view* values) {
  if (start_ == nullptr || object.size() > kLongestObject) return false;
  return simd::run(instructions_,
                   [=, this]<typename Vector>() { return follow<Vector, false>(object, values); });
}

}  // namespace ep::json

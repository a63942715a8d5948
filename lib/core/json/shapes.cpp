#include "core/json/shapes.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/utf8.hpp"
#include "core/json/tokens.hpp"

namespace ep::json {
namespace {

bool cross_scalar(const char* text, std::size_t& at) {
  const char* const end = skip_scalar(text + at);
  if (end != nullptr) at = static_cast<std::size_t>(end - text);
  return end != nullptr;
}

}  // namespace

// A copy of the object, followed by zeros that stop every loop, with a bitmap of the bytes that can end a
// string. The next value cannot be read until this one's end is known, and the bitmap gives that in half the
// time that a vector comparison takes.
template <typename Vector>
class Shapes::Text {
 public:
  Text(char* bytes, Mask* stops) : bytes_(bytes), stops_(stops) {}

  // Returns whether all is ASCII.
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

  bool has(const simd::Literal& literal, std::size_t at) const {
    return Vector::stands_at(literal, bytes_ + at);
  }

  // These two move `at` over a value, and return whether it is valid.
  bool cross_scalar(std::size_t& at) const { return json::cross_scalar(bytes_, at); }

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
      // The digits of a \u are plain text.
      at = bytes_[at + 1] == '"' ? cross_escaped_quotes(at) : at + 2;
    }
  }

 private:
  // JSON inside a string, as in a topic dump, has an escaped quote every few bytes. Returns the offset of the
  // next stop of any other kind.
  std::size_t cross_escaped_quotes(std::size_t at) const {
    for (;; at += kWindow) {
      const Vector window{bytes_ + at};
      const Mask escapes = window.equal('\\') & (window.equal('"') >> 1);
      const Mask others = window.string_stops() & ~(escapes | escapes << 1);
      if (others != 0) return at + first_bit(others);
    }
  }

  // The words of the map overlap: word i + 1 is of the window at i * kStride. So from any byte, one word
  // shows at least this many.
  static constexpr std::size_t kStride = kWindow / 2;

  char* bytes_;
  Mask* stops_;
};

// The same for the first few values of an object that is at least a window long, which are not worth a copy.
// It refuses whatever is too near the end, and escapes.
template <typename Vector>
class Shapes::TextInPlace {
 public:
  explicit TextInPlace(std::string_view object) : object_(object) {}

  bool has(const simd::Literal& literal, std::size_t at) const {
    return at + simd::Literal::kLongest < object_.size() && Vector::stands_at(literal, &object_[at]);
  }

  bool cross_scalar(std::size_t& at) const { return json::cross_scalar(object_.data(), at); }

  bool cross_string(std::size_t& at) const {
    while (at < object_.size()) {
      const std::size_t window = std::min<std::size_t>(at, object_.size() - kWindow);
      const Mask ahead = Vector{&object_[window]}.string_stops() >> (at - window);
      if (ahead == 0) [[unlikely]] {
        at += kWindow;
        continue;
      }
      at += first_bit(ahead);
      return object_[at] == '"';
    }
    return false;
  }

 private:
  std::string_view object_;
};

// Where keys come in any order, most objects are refused here, before any other work.
template <typename Vector>
const Shapes::Step* Shapes::first_step(std::string_view object) const {
  const Step* step = object.size() > kLongestObject ? nullptr : start_;
  while (step != nullptr && object.size() >= simd::Literal::kLongest &&
         !Vector::stands_at(step->text, object.data())) {
    step = step->alternative;
  }
  return step;
}

// Stops early once it has passed the offset `last_key`, and is in no wanted value.
template <typename AnyText>
bool Shapes::follow(const AnyText& text, const Step* step, std::string_view object, std::size_t last_key,
                    std::string_view* values) {
  for (std::size_t slot = 1; slot < slots_; ++slot) values[slot] = {};
  for (std::size_t at = 0;;) {
    std::size_t after = at + step->size;
    const bool fits =
        text.has(step->text, at) && (step->then != Step::Then::kScalar || text.cross_scalar(after));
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
    if (last_key != LastKeyFinder::kAnywhere && after > last_key && !step->ends_in_wanted_value &&
        step->then != Step::Then::kMoreText)
      return true;
    if (step->then == Step::Then::kString) {
      if (!text.cross_string(after)) return false;
    } else if (step->then == Step::Then::kEnd) {
      met_reserved_key_ = step->after_reserved_key;
      return after == object.size();
    }
    at = after;
    step = step->next;
  }
}

bool Shapes::check(std::string_view object, std::string_view* values, std::size_t max_depth) {
  return simd::run(instructions_, [=, this]<typename Vector>() {
    const Step* const step = first_step<Vector>(object);
    if (step == nullptr || deepest_ > max_depth) return false;
    Text<Vector> text{padded_.data(), stops_.data()};
    const bool ascii = text.assign(object);
    return follow(text, step, object, LastKeyFinder::kAnywhere, values) && (ascii || utf8::is_valid(object));
  });
}

template <typename Vector>
bool Shapes::skim_beginning(const Step* step, std::string_view object, std::string_view* values) {
  const std::size_t last_key = wanted_keys_.find<Vector>(object);
  return last_key < object.size() && last_key + simd::Literal::kLongest < object.size() &&
         object.back() == '}' && follow(TextInPlace<Vector>{object}, step, object, last_key, values);
}

// A vain attempt to stop early doubles the work, so a stream in which most fail is spared them for a while.
bool Shapes::skim(std::string_view object, std::string_view* values) {
  constexpr std::size_t kCostOfFailure = 2;
  constexpr std::size_t kMostShortfall = 64;
  constexpr std::size_t kFullSkims = 2048;
  return simd::run(instructions_, [=, this]<typename Vector>() {
    const Step* const step = first_step<Vector>(object);
    if (step == nullptr) return false;
    if (full_skims_left_ > 0) {
      --full_skims_left_;
    } else if (skim_beginning<Vector>(step, object, values)) {
      shortfall_ -= shortfall_ > 0 ? 1 : 0;
      return true;
    } else if (shortfall_ + kCostOfFailure <= kMostShortfall) {
      shortfall_ += kCostOfFailure;
    } else {
      shortfall_ = 0;
      full_skims_left_ = kFullSkims;
    }
    Text<Vector> text{padded_.data(), stops_.data()};
    text.assign(object);
    return follow(text, step, object, LastKeyFinder::kAnywhere, values);
  });
}

}  // namespace ep::json

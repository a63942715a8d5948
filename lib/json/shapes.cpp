#include "json/shapes.hpp"

#include <cstring>

#include "base/utf8.hpp"
#include "json/simd.hpp"
#include "json/tokens.hpp"

namespace ep::json {
namespace {

template <typename T>
T load(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

// From the first byte of a string to its closing quote, or null. Adds what it reads to `seen`.
[[gnu::always_inline]] inline const char* cross_string(const char* at, simd::Chunk& seen) {
  while (true) {
    const auto chunk = load<simd::Chunk>(at);
    seen |= chunk;
    const unsigned stop = simd::first_set((chunk == '"') | (chunk == '\\') | (chunk < 0x20));
    if (stop == sizeof chunk) {
      at += sizeof chunk;
      continue;
    }
    at += stop;
    if (*at == '"') return at;
    if (*at != '\\' || !is_escape(at + 1)) return nullptr;
    at += 2;
  }
}

}  // namespace

template <bool kCheck>
bool Shapes::follow(std::string_view object, std::string_view* values) {
  if (steps_.empty() || object.size() > kLongestObject) return false;
  char* const begin = padded_.data();
  std::memcpy(begin, object.data(), object.size());
  std::memset(begin + object.size(), 0, kLongestText);
  for (std::size_t slot = 1; slot < slots_; ++slot) values[slot] = {};

  const Step* const steps = steps_.data();
  const Step* step = steps + start_;
  simd::Chunk seen{};
  for (const char* at = begin;;) {
    const char* after = at + step->size;
    const bool same = (((load<std::uint64_t>(at) ^ step->text[0]) & step->text_mask[0]) |
                       ((load<std::uint64_t>(at + 8) ^ step->text[1]) & step->text_mask[1])) == 0;
    if (same && step->then == Step::Then::kScalar) after = skip_scalar(after);
    if (!same || after == nullptr) {
      if (step->alternative == 0) return false;
      step = steps + step->alternative;
      continue;
    }
    if (step->marks != 0) {
      for (const Mark& mark : std::span{&marks_[step->first_mark], step->marks}) {
        const char* const place = object.data() + (at - begin) + mark.offset;
        values[mark.slot] = {mark.ends ? values[mark.slot].data() : place, place};
      }
      if (!kCheck && step->completes) return true;
    }
    if (step->then == Step::Then::kString) {
      after = cross_string(after, seen);
      if (after == nullptr) return false;
    } else if (step->then == Step::Then::kEnd) {
      const bool ascii = simd::first_set(seen > 0x7F) == sizeof seen;
      return after == begin + object.size() && (!kCheck || ascii || utf8::is_valid(object));
    }
    at = after;
    step = steps + step->next;
  }
}

bool Shapes::check(std::string_view object, std::string_view* values, std::size_t max_depth) {
  return deepest_ <= max_depth && follow<true>(object, values);
}

bool Shapes::skim(std::string_view object, std::string_view* values) { return follow<false>(object, values); }

}  // namespace ep::json

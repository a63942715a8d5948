#include "core/json/sole_member_finder.hpp"

#include <algorithm>

#include "core/json/last_key_finder.hpp"
#include "core/json/text.hpp"
#include "core/json/tokens.hpp"

namespace ep::json {
namespace {

// `rest` follows a key, and ends with a brace.
std::string_view simple_value_in(std::string_view rest) {
  const char* const colon = skip_space(rest.data());
  if (*colon != ':') return {};
  const char* const value = skip_space(colon + 1);
  if (*value != '"') {
    const char* const end = skip_scalar(value);
    return end == nullptr ? std::string_view{} : std::string_view{value, end};
  }
  const std::size_t size = std::string_view{value + 1, rest.end()}.find('"');
  return size == std::string_view::npos || value[size] == '\\' ? std::string_view{}
                                                               : std::string_view{value, size + 2};
}

}  // namespace

SoleMemberFinder::SoleMemberFinder(std::string_view name, simd::Instructions instructions)
    : instructions_(instructions), key_(quote(name)), key_start_(key_.substr(0, simd::Literal::kLongest)) {
  if (!name.empty() && std::ranges::none_of(name, has_short_escape)) start_.emplace(key_[1], key_[2]);
}

template <typename Vector>
bool SoleMemberFinder::is_key_at(std::string_view object, std::size_t at) const {
  const bool fits = key_.size() <= simd::Literal::kLongest && at + simd::Literal::kLongest <= object.size();
  return fits ? Vector::stands_at(key_start_, &object[at]) : object.substr(at).starts_with(key_);
}

// Returns the offset of its opening quote, or 0.
template <typename Vector>
std::size_t SoleMemberFinder::find_key(std::string_view object) const {
  std::size_t key = is_key_at<Vector>(object, 1) ? 1 : 0;
  for (std::size_t at = simd::kKeyStartLookBehind; at < object.size(); at += kWindow) {
    const std::size_t window = std::min<std::size_t>(at, object.size() - kWindow);
    Mask starts = Vector::later_key_starts(&object[window], {&*start_, 1}) >> (at - window);
    for (; starts != 0; starts &= starts - 1) {
      const std::size_t quote = at + first_bit(starts) - 2;
      if (object[quote + 1] == '\\') return 0;
      if (!is_key_at<Vector>(object, quote)) continue;
      if (key != 0) return 0;
      key = quote;
    }
  }
  return key;
}

void SoleMemberFinder::find_each(std::span<const std::string_view> objects,
                                 std::span<std::string_view> values) const {
  simd::run(instructions_, [=, this]<typename Vector>() {
    for (std::size_t i = 0; i < objects.size(); ++i) {
      const std::string_view object = objects[i];
      const bool fits =
          start_ && object.size() >= simd::kKeyStartLookBehind + kWindow && object.back() == '}';
      const std::size_t key = fits ? find_key<Vector>(object) : 0;
      values[i] = key == 0 ? std::string_view{} : simple_value_in(object.substr(key + key_.size()));
    }
  });
}

}  // namespace ep::json

#include "core/json/walk.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/simd.hpp"
#include "core/json/text.hpp"
#include "core/json/tokens.hpp"

namespace ep::json {

bool Member::is_named(std::string_view name) const {
  const std::string_view inside = key.substr(1, key.size() - 2);
  if (inside.size() < name.size()) return false;
  if (!has_backslash(inside)) return inside == name;
  thread_local Buffer scratch;
  return unquote(key, scratch) == name;
}

Walk::Walk(std::string_view raw) : raw_(trim(raw)) {
  if (raw_.empty()) return;
  const bool is_object = raw_.front() == '{' && raw_.back() == '}';
  const bool is_array = raw_.front() == '[' && raw_.back() == ']';
  if (!is_object && !is_array) fail();
  if (skip_space(raw_.data() + 1) == &raw_.back()) raw_ = {};
}

// Returns the text from after one separator up to the next, which may be the closing bracket.
std::string_view Walk::next_item() {
  const std::size_t last = raw_.size() - 1;
  for (; commas_ == 0 && searched_ < last; searched_ += kWindow) {
    const PaddedText padded{raw_};
    const std::string_view text = padded.text();
    const Window<simd::Portable> window{&text[searched_], text.end()};
    commas_ = finder_.commas(window, before(&text[searched_], &text.back()) & ~Mask{searched_ == 0});
  }
  if (commas_ == 0 && !finder_.balanced()) fail();
  const std::size_t begin = separator_ + 1;
  separator_ =
      commas_ == 0 ? last : searched_ - kWindow + static_cast<std::size_t>(std::countr_zero(commas_));
  commas_ &= commas_ - 1;
  return {raw_.data() + begin, separator_ - begin};
}

bool Walk::next(Member& member) {
  if (separator_ + 1 >= raw_.size()) return false;
  const std::string_view item = next_item();
  const char* const key = skip_space(item.data());
  const char* const key_end = skip_key(key, item.end());
  const char* const colon = key_end == nullptr ? nullptr : skip_space(key_end);
  if (colon == nullptr || *colon != ':') fail();
  member = {{key, key_end}, value_between(colon + 1, item.end())};
  if (member.value.empty()) fail();
  return true;
}

bool Walk::next(std::string_view& element) {
  if (separator_ + 1 >= raw_.size()) return false;
  const std::string_view item = next_item();
  element = value_between(item.data(), item.end());
  if (element.empty()) fail();
  return true;
}

void Walk::fail() const { throw RecordError{fmt::format("invalid JSON in {}", excerpt(raw_))}; }

std::string_view find_member(std::string_view raw, std::string_view name) {
  if (kind_of(raw) != Kind::kObject) return {};
  std::string_view found;
  for (const Member& member : Members{raw}) {
    if (member.is_named(name)) found = member.value;
  }
  return found;
}

std::vector<Member> distinct_members(std::string_view object) {
  std::vector<Member> members;
  TextMap<std::size_t> places;
  for (const Member& member : Members{object}) {
    const auto [place, is_new] = places.try_emplace(unquote(member.key), members.size());
    (is_new ? members.emplace_back() : members[place->second]) = member;
  }
  return members;
}

}  // namespace ep::json

#include "core/json/member_picker.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

namespace ep::json {
namespace {

// Copying so many bytes is much quicker than a call of memcpy() for fewer.
constexpr std::size_t kShortMember = 48;

// The opening quote of the key whose value begins at `value`. It lies at or after `first`.
const char* start_of_key(const char* first, const char* value, std::size_t name_size) {
  const char* quote = value - 1;
  while (quote > first && *quote != '"') --quote;
  // Escapes only make a key longer.
  quote -= std::min<std::size_t>(name_size + 1, quote - first);
  while (quote > first && (*quote != '"' || quote[-1] == '\\')) --quote;
  return quote;
}

}  // namespace

void MemberPicker::add(std::string_view name, Slot slot) {
  if (std::ranges::count(wanted_, slot, &Wanted::slot) > 0) return;
  wanted_.push_back({slot, name.size()});
  copied_.emplace_back();
}

void MemberPicker::append(Buffer& out, std::string_view object, const Fields& fields) {
  if (try_append(out, object, fields)) return;
  sort(fields);
  try_append(out, object, fields);
}

// Returns false if the members stand in another order than `wanted_`.
bool MemberPicker::try_append(Buffer& out, std::string_view object, const Fields& fields) {
  char* const result = out.room(object.size() + wanted_.size() + kShortMember);
  char* end = result;
  const char* passed = object.data();
  Copied* copied = copied_.data();
  const std::string_view* const values = fields.values().data();
  for (const auto [slot, name_size] : wanted_) {
    const std::string_view value = values[slot];
    if (value.empty()) continue;
    if (value.data() <= passed) return false;
    const char* const member = start_of_key(passed, value.data(), name_size);
    passed = value.end();
    const auto size = static_cast<std::size_t>(passed - member);
    *end++ = ',';
    if (size <= kShortMember && static_cast<std::size_t>(object.end() - member) >= kShortMember) {
      std::memcpy(end, member, kShortMember);
    } else {
      std::memcpy(end, member, size);
    }
    end += size;
    *copied++ = {passed, static_cast<std::size_t>(end - result)};
  }
  *result = '{';
  end = std::max(end, result + 1);
  *end++ = '}';
  out.commit(end - result);
  return true;
}

[[gnu::noinline]] void MemberPicker::sort(const Fields& fields) {
  std::ranges::sort(wanted_, std::less{}, [&](const Wanted& wanted) { return fields[wanted.slot].data(); });
}

}  // namespace ep::json

#include "operators/detect/pattern/key.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/value/key.hpp"
#include "sql/value/numeral.hpp"

namespace ep::pattern {
namespace {

// Longer whole numbers may have an exponent in their canonical spelling.
constexpr std::size_t kPlainDigits = 18;

std::string identity_of(std::string_view json) {
  Buffer identity;
  Arena arena;
  append_key(identity, Value::json(json), arena, KeyForm::kContext);
  return identity.str();
}

[[gnu::noinline]] std::uint64_t hash_any_scalar(std::string_view json) {
  thread_local Buffer scratch;
  if (json::kind_of(json) == json::Kind::kString) return hash_bytes(json::unquote(json, scratch));
  const std::optional<Numeral> numeral = read_numeral(json);
  if (!numeral) return hash_bytes(identity_of(json));
  scratch.clear();
  append_canonical(scratch, *numeral);
  return hash_bytes(scratch.view());
}

// A number hashes as the string of its canonical digits does.
inline std::uint64_t hash_scalar(std::string_view json) {
  if (json.size() >= 2 && json.front() == '"') {
    const std::string_view inside{json.data() + 1, json.size() - 2};
    if (!has_backslash(inside)) return hash_bytes(inside);
  } else if (!json.empty() && json.size() <= kPlainDigits &&
             std::all_of(json.begin(), json.end(), [](char c) { return is_digit(c); })) {
    return hash_bytes(json);
  }
  return hash_any_scalar(json);
}

[[gnu::noinline]] std::uint64_t hash_parts(std::string_view array) {
  std::uint64_t hash = 0;
  for (const std::string_view part : json::Elements{array}) hash = 31 * hash + hash_scalar(part);
  return hash;
}

}  // namespace

std::uint32_t hash_key(std::string_view json) {
  return static_cast<std::uint32_t>(json.starts_with('[') ? hash_parts(json) : hash_scalar(json));
}

bool is_same_value(std::string_view a, std::string_view b) { return identity_of(a) == identity_of(b); }

}  // namespace ep::pattern

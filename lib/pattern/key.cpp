#include "pattern/key.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "json/text.hpp"
#include "json/walk.hpp"
#include "value/key.hpp"
#include "value/numeral.hpp"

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

// A number hashes as the string of its canonical digits does.
std::uint64_t hash_scalar(std::string_view json) {
  const json::Kind kind = json::kind_of(json);
  if (kind == json::Kind::kNumber && json.size() <= kPlainDigits &&
      std::all_of(json.begin(), json.end(), is_digit)) {
    return hash_bytes(json);
  }
  thread_local Buffer scratch;
  if (kind == json::Kind::kString) return hash_bytes(json::unquote(json, scratch));
  const std::optional<Numeral> numeral = read_numeral(json);
  if (!numeral) return hash_bytes(identity_of(json));
  scratch.clear();
  append_canonical(scratch, *numeral);
  return hash_bytes(scratch.view());
}

}  // namespace

std::uint32_t hash_key(std::string_view json) {
  if (json::kind_of(json) != json::Kind::kArray) return static_cast<std::uint32_t>(hash_scalar(json));
  std::uint64_t hash = 0;
  for (const std::string_view part : json::Elements{json}) hash = 31 * hash + hash_scalar(part);
  return static_cast<std::uint32_t>(hash);
}

bool is_same_value(std::string_view a, std::string_view b) { return identity_of(a) == identity_of(b); }

}  // namespace ep::pattern

#include "operators/detect/pattern/equality_hash.hpp"

#include <cmath>

#include "core/base/hash.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"

namespace ep::pattern {
namespace {

template <typename Number>
std::uint64_t hash_bits(Number number) {
  return hash_bytes({reinterpret_cast<const char*>(&number), sizeof number});
}

// Whole numbers keep all their digits, or long ids that are close together would share one hash.
std::uint64_t hash_number(Value number) {
  if (is_integer(number.type())) return hash_bits(Int128{number.as_integer()});
  if (is_exact(number.type())) {
    const Decimal exact = number.as_decimal();
    const Int128 unit = power_of_ten(exact.scale);
    if (exact.unscaled % unit == 0) return hash_bits(exact.unscaled / unit);
  }
  const double rough = number.as_double();
  if (std::isnan(rough)) return 0;
  return rough == std::trunc(rough) && std::abs(rough) < 1e38 ? hash_bits(static_cast<Int128>(rough))
                                                              : hash_bits(rough);
}

// What a string is read as when it meets a value of another type.
std::optional<Value> meaning_of(std::string_view text, Arena& arena) {
  if (const auto number = parse_number(text, arena)) return number;
  if (const auto truth = parse_boolean(text)) return Value::boolean(*truth);
  return parse_temporal(text);
}

}  // namespace

std::uint64_t equality_hash(Value value, calendar::Zone zone, Arena& arena) {
  if (value.type() == Type::kString || value.type() == Type::kBytes) {
    const std::optional<Value> meaning = meaning_of(value.text(), arena);
    if (!meaning) return hash_bytes(value.text());
    value = *meaning;
  }
  if (value.type() == Type::kBoolean) return hash_number(Value::integer(value.is_true() ? 1 : 0));
  if (is_number(value.type())) return hash_number(value);
  if (has_date(value.type())) return hash_bits(instant_in(value, zone).time_since_epoch().count());
  // Sums, so that the order of an object's members does not count.
  std::uint64_t hash = 0;
  if (value.type() == Type::kArray) {
    for (const Value element : value.elements()) hash += equality_hash(decode(element, arena), zone, arena);
  } else if (has_entries(value.type())) {
    for (const Entry& entry : value.entries()) hash += equality_hash(decode(entry.value, arena), zone, arena);
  }
  return hash;
}

}  // namespace ep::pattern

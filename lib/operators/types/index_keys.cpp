#include "operators/types/index_keys.hpp"

#include <cmath>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep::types {
namespace {

constexpr double kLargestExactInteger = 0x1p53;
// Several times the relative error of a conversion to double.
constexpr double kRoundingMargin = 1e-15;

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

// Returns what a string is read as when it meets a value of another type.
std::optional<Value> meaning_of(std::string_view text, calendar::Zone zone, Arena& arena) {
  if (const auto number = parse_number(text, arena)) return number;
  if (const auto truth = parse_boolean(text)) return Value::boolean(*truth);
  return parse_temporal(text, zone);
}

}  // namespace

std::uint64_t equality_hash(Value value, calendar::Zone zone, Arena& arena) {
  if (value.type() == Type::kString || value.type() == Type::kBytes) {
    const std::optional<Value> meaning = meaning_of(value.text(), zone, arena);
    if (!meaning) return hash_bytes(value.text());
    value = *meaning;
  }
  if (value.type() == Type::kBoolean) return hash_number(Value::integer(value.is_true() ? 1 : 0));
  if (is_number(value.type())) return hash_number(value);
  if (has_date(value.type())) return hash_bits(instant_in(value, zone).time_since_epoch().count());
  if (is_interval(value.type())) return hash_bits(value.duration().count());
  // Sums, so that the order of an object's members does not count.
  std::uint64_t hash = 0;
  if (value.type() == Type::kArray) {
    for (const Value element : value.elements()) hash += equality_hash(decode(element, arena), zone, arena);
  } else if (has_entries(value.type())) {
    for (const Entry& entry : value.entries()) hash += equality_hash(decode(entry.value, arena), zone, arena);
  }
  return hash;
}

bool sorts_as_text(Value string, calendar::Zone zone) {
  return !quoted_number(string) && !is_unordered_text(string) && !spells_time(string.loose(), zone);
}

OrderKey order_key(Value value, Rounding rounding, calendar::Zone zone) {
  const auto rounded = [&](double number) {
    return number + std::abs(number) * (rounding == Rounding::kUp ? kRoundingMargin : -kRoundingMargin);
  };
  if (value.is_null()) return {OrderKey::Kind::kNull};
  if (quoted_number(value)) {
    const double number =
        std::nextafter(read_double(trim(value.text())), rounding == Rounding::kUp ? HUGE_VAL : -HUGE_VAL);
    // It has a kind of its own because, unlike a true number, it is compared with other strings as text.
    return {OrderKey::Kind::kQuotedNumber, number};
  }
  if (value.type() == Type::kString) {
    thread_local Buffer scratch;
    const std::optional<std::string_view> key = temporal_key(value, zone, scratch);
    if (key) return {OrderKey::Kind::kTemporalString, 0, std::string{*key}};
    return sorts_as_text(value, zone) ? OrderKey{OrderKey::Kind::kString, 0, std::string{value.text()}}
                                      : OrderKey{};
  }
  if (has_date(value.type())) {
    return {OrderKey::Kind::kTime,
            rounded(static_cast<double>(instant_in(value, zone).time_since_epoch().count()))};
  }
  if (!is_number(value.type()) || !std::isfinite(value.as_double())) return {};
  const double number = value.as_double();
  const bool exact = value.type() != Type::kDecimal && std::abs(number) < kLargestExactInteger;
  return {OrderKey::Kind::kNumber, exact ? number : rounded(number)};
}

OrderKey operand_key(Value value, OrderKey::Kind kind, double shift, Rounding rounding, calendar::Zone zone,
                     Arena& arena) {
  value = read_as(value, kind == OrderKey::Kind::kTime ? Type::kTimestampLtz : Type::kNumber, arena, zone);
  OrderKey key = order_key(value, rounding, zone);
  if (key.kind == OrderKey::Kind::kNull) return key;
  // Local times are subtracted as the clock shows them, also across a change of the zone's offset.
  const bool is_local = has_date(value.type()) && value.type() != Type::kTimestampLtz && !zone.is_fixed();
  const double margin = 10 * kRoundingMargin * (std::abs(key.number) + std::abs(shift));
  key.number += shift + (rounding == Rounding::kUp ? margin : -margin);
  return key.kind == kind && !is_local && std::isfinite(key.number) ? key : OrderKey{};
}

}  // namespace ep::types

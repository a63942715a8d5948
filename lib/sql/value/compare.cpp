#include "sql/value/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"
#include "sql/value/key.hpp"
#include "sql/value/member.hpp"
#include "sql/value/nesting.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep {
namespace {

template <typename T>
int order(T a, T b) {
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

int compare_numbers(Value a, Value b) {
  if (is_integer(a.type()) && is_integer(b.type())) return order(a.as_integer(), b.as_integer());
  if (is_exact(a.type()) && is_exact(b.type())) return compare(a.as_decimal(), b.as_decimal());
  const double x = a.as_double();
  const double y = b.as_double();
  return std::isunordered(x, y) ? order(std::isnan(x), std::isnan(y)) : order(x, y);
}

// Two strings are compared as text here, as equality needs.
int compare_or_throw(Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (const std::optional<int> result = try_compare(a, b, zone, arena)) return *result;
  for (const Value value : {a, b}) refuse_unordered_text(value);
  throw RecordError{describe_incomparable(decode(a, arena).type(), decode(b, arena).type())};
}

int compare_arrays(std::span<const Value> a, std::span<const Value> b, calendar::Zone zone, Arena& arena) {
  const NestingGuard guard;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (const int result = compare_or_throw(a[i], b[i], zone, arena); result != 0) return result;
  }
  return order(a.size(), b.size());
}

// Lists the values by position, or else each key and its value, sorted by key.
std::span<const Value> flatten(std::span<const Entry> entries, bool by_position, Arena& arena) {
  const std::span<Value> flat = arena.make_array<Value>(entries.size() * (by_position ? 1 : 2));
  auto next = flat.begin();
  if (by_position) {
    for (const Entry& entry : entries) *next++ = entry.value;
    return flat;
  }
  for (const KeyedIndex& keyed : sort_by_key(entries, arena)) {
    *next++ = entries[keyed.index].key;
    *next++ = entries[keyed.index].value;
  }
  return flat;
}

int compare_entries(Value a, Value b, calendar::Zone zone, Arena& arena) {
  const bool by_position = is_unnamed_row(a) || is_unnamed_row(b);
  return compare_arrays(flatten(a.entries(), by_position, arena), flatten(b.entries(), by_position, arena),
                        zone, arena);
}

// Returns nothing if the types do not go together.
std::optional<int> compare_alike(Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (is_number(a.type()) && is_number(b.type())) return compare_numbers(a, b);
  if (has_entries(a.type()) && has_entries(b.type())) return compare_entries(a, b, zone, arena);
  if (a.type() != b.type()) {
    if (!has_date(a.type()) || !has_date(b.type())) return std::nullopt;
    return order(instant_in(a, zone), instant_in(b, zone));
  }
  switch (a.type()) {
    case Type::kString:
    case Type::kBytes: return a.text().compare(b.text());
    case Type::kBoolean: return order(a.is_true(), b.is_true());
    case Type::kArray: return compare_arrays(a.elements(), b.elements(), zone, arena);
    default: return order(a.duration(), b.duration());
  }
}

}  // namespace

Value read_as(Value text, Type other, Arena& arena, calendar::Zone zone) {
  if (text.type() != Type::kString) return text;
  if (is_number(other)) return parse_number(text.text(), arena).value_or(text);
  if (is_temporal(other)) return parse_temporal(text.text(), zone).value_or(text);
  if (other == Type::kBytes) return Value::bytes(text.text());
  if (other != Type::kBoolean) return text;
  const std::optional<bool> truth = parse_boolean(text.text());
  return truth ? Value::boolean(*truth) : text;
}

std::optional<Numeral> quoted_number(Value value) {
  if (value.type() != Type::kString || !value.is_loose()) return std::nullopt;
  const std::optional<Numeral> numeral = read_numeral(trim(value.text()));
  return numeral && numeral->has_exponent && may_be_hash(trim(value.text())) ? std::nullopt : numeral;
}

std::optional<int> compare_quoted_numbers(Value a, Value b) {
  const std::optional<Numeral> first = b.is_loose() ? quoted_number(a) : std::nullopt;
  const std::optional<Numeral> second = first ? quoted_number(b) : std::nullopt;
  return first && second ? std::optional{compare(*first, *second)} : std::nullopt;
}

std::optional<int> try_compare(Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (a.is_null() || b.is_null()) return order(!a.is_null(), !b.is_null());
  a = decode(a, arena);
  b = decode(b, arena);
  if (a.type() == b.type()) return compare_alike(a, b, zone, arena);
  return compare_alike(read_as(a, b.type(), arena, zone), read_as(b, a.type(), arena, zone), zone, arena);
}

int compare(Value a, Value b, calendar::Zone zone, Arena& arena) {
  a = decode(a, arena);
  b = decode(b, arena);
  if (a.type() == Type::kString && b.type() == Type::kString) {
    if (are_written_alike(a.text(), b.text(), zone)) return a.text().compare(b.text());
    if (const std::optional<int> result = compare_quoted_numbers(a, b)) return *result;
    refuse_unordered_text(a);
    refuse_unordered_text(b);
    refuse_beside_time(a, b, zone);
    refuse_beside_time(b, a, zone);
    return compare_strings(a, b, zone);
  }
  if (spells_nan(a) && is_number(b.type())) a = read_as_number(a, arena);
  if (spells_nan(b) && is_number(a.type())) b = read_as_number(b, arena);
  return compare_or_throw(a, b, zone, arena);
}

bool are_equal(Value a, Value b, calendar::Zone zone, Arena& arena) {
  if (const std::optional<int> result = try_compare(a, b, zone, arena)) return *result == 0;
  const Type first = decode(a, arena).type();
  const Type second = decode(b, arena).type();
  if ((is_number(first) && second == Type::kString) || (first == Type::kString && is_number(second)))
    return false;
  throw RecordError{describe_incomparable(first, second)};
}

std::string describe_incomparable(Type a, Type b) {
  return fmt::format("cannot compare {} with {}", describe(a), describe(b));
}

bool may_compare(Type a, Type b) {
  if (b == Type::kString) std::swap(a, b);
  return may_coerce(a, b) || (a == Type::kString && b == Type::kBoolean);
}

}  // namespace ep

// Equality, order and identity of values. All of these decode a kJson themselves.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/buffer.hpp"
#include "calendar/zone.hpp"
#include "value/value.hpp"

namespace ep {

// Negative, zero or positive. A string that meets a number, a time or a boolean is read as one. NULL comes
// first and NaN last, and each equals itself. Throws RecordError if the two cannot be compared.
int compare(Value a, Value b, calendar::Zone zone, Arena& arena);
// The same, but gives nothing if the two themselves cannot be compared.
std::optional<int> try_compare(Value a, Value b, calendar::Zone zone, Arena& arena);

// A string as the value that it spells when it meets one of type `other`. Anything else as it is.
Value read_as(Value text, Type other, Arena& arena);

// Whether compare() can succeed for some values of these types.
bool may_compare(Type a, Type b);
// "cannot compare a string with an integer".
std::string describe_incomparable(Type a, Type b);

enum class KeyForm {
  kContext,  // 42, 42.0 and "42" are one key, since topics rarely agree on how to write an id. "042" is not.
  kTyped,    // 42 and 42.0 are one key, and "42" another.
};

// Appends bytes that are the same for equal values and differ for others. They are self-delimiting, so
// several make a composite key, and stable, so they may be stored. The order of an object's members is
// ignored.
void append_key(Buffer& out, Value value, Arena& arena, KeyForm form = KeyForm::kContext);

struct KeyedIndex {
  std::string_view key;
  std::size_t index = 0;

  auto operator<=>(const KeyedIndex&) const = default;
};

// The kTyped keys of values, or of the keys of entries. Equal ones come together, the earliest first.
std::span<const KeyedIndex> sort_by_key(std::span<const Value> values, Arena& arena);
std::span<const KeyedIndex> sort_by_key(std::span<const Entry> entries, Arena& arena);

// A MAP of `entries`, which are changed in place. Of those with one key, the last value counts.
Value make_map(std::span<Entry> entries, Arena& arena);

// ROW(a, b) has the fields EXPR$0 and EXPR$1, and meets other rows by position rather than by name.
inline constexpr std::string_view kUnnamedFieldPrefix = "EXPR$";
bool is_unnamed_row(Value value);

// The value of the member called `name` in an object, a ROW or a MAP. NULL for anything else.
Value member_of(Value value, std::string_view name);

}  // namespace ep

// Arrays. Elements pass through undecoded wherever a function need not look at them.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/base/error.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"
#include "sql/value/key.hpp"

namespace ep::functions {
namespace {

using Values = std::span<const Value>;

std::span<Value> joined(Values a, Values b, Arena& arena) {
  const std::span<Value> all = arena.make_array<Value>(a.size() + b.size());
  std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), all.begin()));
  return all;
}

std::span<Value> copy_of(Values values, Arena& arena) { return joined(values, {}, arena); }

Value construct(Arguments args) {
  const std::span<Value> elements = copy_of(args.all(), args.arena());
  widen_all(elements, args.zone(), args.arena());
  return Value::array(elements);
}

Value concatenate(Arguments args) {
  std::size_t size = 0;
  for (const Value array : args.all()) size += array.elements().size();
  const std::span<Value> all = args.arena().make_array<Value>(size);
  auto next = all.begin();
  for (const Value array : args.all()) {
    next = std::copy(array.elements().begin(), array.elements().end(), next);
  }
  return Value::array(all);
}

// Looks for the second argument among the elements of the first. JSON arrays may mix types, so it is an error
// only if no element can be compared with it.
class Search {
 public:
  explicit Search(Arguments args) : args_(args) {}

  bool matches(Value element) {
    const std::optional<int> order = try_compare(element, args_[1], args_.zone(), args_.arena());
    if (!order) mismatch_ = element;
    any_compared_ = any_compared_ || (order && !element.is_null());
    return order == 0;
  }

  void check() const {
    if (any_compared_ || mismatch_.is_null()) return;
    throw RecordError{describe_incomparable(decode(mismatch_, args_.arena()).type(), args_[1].type())};
  }

 private:
  Arguments args_;
  Value mismatch_;
  bool any_compared_ = false;
};

// The position counts from 1, and is 0 if the element is not there.
std::int64_t position_of(Arguments args) {
  Search search{args};
  std::int64_t position = 0;
  for (const Value element : args[0].elements()) {
    ++position;
    if (search.matches(element)) return position;
  }
  search.check();
  return 0;
}

Value remove(Arguments args) {
  if (args[0].is_null()) return {};
  Search search{args};
  const std::span<Value> kept = copy_of(args[0].elements(), args.arena());
  const auto end =
      std::remove_if(kept.begin(), kept.end(), [&](Value element) { return search.matches(element); });
  search.check();
  return Value::array({kept.begin(), end});
}

Value slice(Arguments args) {
  const Values elements = args[0].elements();
  const auto size = static_cast<std::int64_t>(elements.size());
  const auto position = [&](std::int64_t given) { return given < 0 ? given + size + 1 : given; };
  const std::int64_t first = std::max<std::int64_t>(position(args.integer(1)), 1);
  const std::int64_t given_last = args.has(2) ? position(args.integer(2)) : size;
  const std::int64_t last = std::min(given_last == 0 ? 1 : given_last, size);
  if (last < first) return Value::array({});
  return Value::array({elements.begin() + first - 1, elements.begin() + last});
}

// All elements need one order, so strings are read as numbers or times only if the array has some of those,
// or nothing but quoted numbers.
std::span<Value> sort_keys(Values elements, Arguments args) {
  const std::span<Value> keys = copy_of(elements, args.arena());
  Type other = Type::kString;
  for (Value& key : keys) {
    key = decode(key, args.arena());
    if (!key.is_null() && key.type() != Type::kString) other = key.type();
  }
  const bool are_all_numbers =
      std::ranges::all_of(keys, [](Value key) { return key.is_null() || quoted_number(key); });
  for (Value& key : keys) {
    if (!are_all_numbers && quoted_number(key)) key = key.loose(false);
    key = read_as(key, other, args.arena(), args.zone());
  }
  return keys;
}

Value sort(Arguments args) {
  const bool ascending = !args.has(1) || args.boolean(1);
  const bool nulls_first = args.has(2) ? args.boolean(2) : ascending;
  const Values elements = args[0].elements();
  const std::span<Value> keys = sort_keys(elements, args);
  const std::span<std::size_t> order = args.arena().make_array<std::size_t>(keys.size());
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](std::size_t a, std::size_t b) {
    const int result = compare(keys[a], keys[b], args.zone(), args.arena());
    if (result == 0) return a < b;
    return (result < 0) == (keys[a].is_null() || keys[b].is_null() ? nulls_first : ascending);
  };
  // Heapsort allocates nothing, and stays in bounds even if mixed types leave the order inconsistent.
  std::make_heap(order.begin(), order.end(), before);
  std::sort_heap(order.begin(), order.end(), before);
  for (std::size_t i = 0; i < order.size(); ++i) keys[i] = elements[order[i]];
  return Value::array(keys);
}

template <int Sign>
Value extreme(Arguments args) {
  const Values elements = args[0].elements();
  const std::span<Value> keys = sort_keys(elements, args);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i].is_null()) continue;
    if (!best || compare(keys[i], keys[*best], args.zone(), args.arena()) * Sign > 0) best = i;
  }
  return best ? elements[*best] : Value{};
}

enum class Keep { kAll, kShared, kUnshared };

// The distinct values of `a` in their order, chosen by whether `b` has them too.
Value distinct(Values a, Values b, Keep keep, Arena& arena) {
  const std::span<Value> all = joined(a, b, arena);
  const std::span<const KeyedIndex> keyed = sort_by_key(Values{all}, arena);
  const std::span<char> wanted = arena.make_array<char>(all.size());
  std::fill(wanted.begin(), wanted.end(), 0);
  for (std::size_t first = 0; first < keyed.size();) {
    std::size_t last = first;
    while (last + 1 < keyed.size() && keyed[last + 1].key == keyed[first].key) ++last;
    const bool shared = keyed[last].index >= a.size();
    wanted[keyed[first].index] = static_cast<char>(keep == Keep::kAll || shared == (keep == Keep::kShared));
    first = last + 1;
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (wanted[i] != 0) all[count++] = all[i];
  }
  return Value::array(all.first(count));
}

Value join(Arguments args) {
  Buffer& out = args.scratch();
  bool first = true;
  for (const Value element : args[0].elements()) {
    const Value text = element.is_null() && args.has(2) ? args[2] : decode(element, args.arena());
    if (text.is_null()) continue;
    if (text.type() != Type::kString) {
      throw RecordError{fmt::format("an element is {}; convert the array with CAST(... AS ARRAY<STRING>)",
                                    describe(text.type()))};
    }
    if (!std::exchange(first, false)) out.append(args.string(1));
    out.append(text.text());
    check_value_size(out.size());
  }
  return args.keep(out.view());
}

void add_building(Registry& registry) {
  registry.add({
      .name = "ARRAY",
      .syntax = "ARRAY[value, ...]",
      .parameters = {{"value", Type::kJson, kRepeated}},
      .returns = Type::kArray,
      .nulls = Nulls::kPass,
      .summary = "An array of the values. Numbers widen to one type.",
      .examples = {{"ARRAY[1, 2.5, NULL]", "[1.0,2.5,null]"}},
      .body = construct,
  });
  registry.add({
      .name = "ARRAY_APPEND",
      .parameters = {{"array", Type::kArray}, {"element", Type::kJson}},
      .returns = Type::kArray,
      .nulls = Nulls::kPass,
      .summary = "array with element, which may be NULL, at its end.",
      .examples = {{"ARRAY_APPEND(ARRAY[1, 2], 3)", "[1,2,3]"}},
      .body =
          [](Arguments args) {
            return args[0].is_null()
                       ? Value{}
                       : Value::array(joined(args[0].elements(), args.all().last(1), args.arena()));
          },
  });
  registry.add({
      .name = "ARRAY_PREPEND",
      .parameters = {{"array", Type::kArray}, {"element", Type::kJson}},
      .returns = Type::kArray,
      .nulls = Nulls::kPass,
      .summary = "array with element, which may be NULL, at its start.",
      .examples = {{"ARRAY_PREPEND(ARRAY[1, 2], 0)", "[0,1,2]"}},
      .body =
          [](Arguments args) {
            return args[0].is_null()
                       ? Value{}
                       : Value::array(joined(args.all().last(1), args[0].elements(), args.arena()));
          },
  });
  registry.add({
      .name = "ARRAY_CONCAT",
      .parameters = {{"array", Type::kArray}, {"array", Type::kArray, kRepeated}},
      .returns = Type::kArray,
      .summary = "The elements of all the arrays, in turn.",
      .examples = {{"ARRAY_CONCAT(ARRAY[1, 2], ARRAY[2])", "[1,2,2]"}},
      .body = concatenate,
  });
  registry.add({
      .name = "ARRAY_SLICE",
      .parameters = {{"array", Type::kArray}, {"first", Type::kInt}, {"last", Type::kInt, kOptional}},
      .returns = Type::kArray,
      .summary =
          "The elements from first to last (default the end). Positions count from 1, or from -1 at the end.",
      .examples = {{"ARRAY_SLICE(ARRAY[1, 2, 3, 4], 2, -2)", "[2,3]"}},
      .body = slice,
  });
  registry.add({
      .name = "ARRAY_REVERSE",
      .parameters = {{"array", Type::kArray}},
      .returns = Type::kArray,
      .summary = "The elements in the opposite order.",
      .examples = {{"ARRAY_REVERSE(ARRAY[1, 2, 3])", "[3,2,1]"}},
      .body =
          [](Arguments args) {
            const std::span<Value> elements = copy_of(args[0].elements(), args.arena());
            std::reverse(elements.begin(), elements.end());
            return Value::array(elements);
          },
  });
  registry.add({
      .name = "ARRAY_SORT",
      .parameters = {{"array", Type::kArray},
                     {"ascending", Type::kBoolean, kOptional},
                     {"nulls_first", Type::kBoolean, kOptional}},
      .returns = Type::kArray,
      .summary = "The elements in order. By default it is ascending, and NULL counts as the least.",
      .examples = {{"ARRAY_SORT(ARRAY[2, NULL, 1])", "[null,1,2]"},
                   {"ARRAY_SORT(ARRAY[1, NULL, 2], FALSE)", "[2,1,null]"}},
      .body = sort,
  });
  registry.add({
      .name = "ARRAY_JOIN",
      .parameters = {{"array", Type::kArray},
                     {"separator", Type::kString},
                     {"null_text", Type::kString, kOptional}},
      .returns = Type::kString,
      .summary =
          "The strings of array with separator between them. A NULL is left out, or written as null_text.",
      .examples = {{"ARRAY_JOIN(ARRAY['a', NULL, 'b'], '-')", R"("a-b")"}},
      .body = join,
  });
}

void add_searching(Registry& registry) {
  registry.add({
      .name = "ELEMENT",
      .parameters = {{"array", Type::kArray}},
      .summary = "The only element of array: NULL if it has none, and an error if it has more.",
      .examples = {{"ELEMENT(ARRAY[7])", "7"}},
      .body =
          [](Arguments args) {
            if (args[0].elements().size() > 1) throw RecordError{"the array has more than one element"};
            return args[0].elements().empty() ? Value{} : args[0].elements().front();
          },
  });
  registry.add({
      .name = "ARRAY_CONTAINS",
      .parameters = {{"array", Type::kArray}, {"element"}},
      .returns = Type::kBoolean,
      .nulls = Nulls::kPass,
      .summary = "Whether array holds element, which may be NULL.",
      .examples = {{"ARRAY_CONTAINS(ARRAY[1, 2], 2)", "true"},
                   {"ARRAY_CONTAINS(ARRAY[1, NULL], NULL)", "true"}},
      .body =
          [](Arguments args) { return args[0].is_null() ? Value{} : Value::boolean(position_of(args) > 0); },
  });
  registry.add({
      .name = "ARRAY_POSITION",
      .parameters = {{"array", Type::kArray}, {"element"}},
      .returns = Type::kInt,
      .summary = "Where element first stands in array, from 1, or 0 if nowhere.",
      .examples = {{"ARRAY_POSITION(ARRAY['a', 'b'], 'b')", "2"}},
      .body = [](Arguments args) { return Value::integer(position_of(args)); },
  });
  registry.add({
      .name = "ARRAY_REMOVE",
      .parameters = {{"array", Type::kArray}, {"element"}},
      .returns = Type::kArray,
      .nulls = Nulls::kPass,
      .summary = "array without those that equal element, which may be NULL.",
      .examples = {{"ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", "[2]"}},
      .body = remove,
  });
  registry.add({
      .name = "ARRAY_MAX",
      .parameters = {{"array", Type::kArray}},
      .summary = "The greatest element that is not NULL.",
      .examples = {{"ARRAY_MAX(ARRAY[1, NULL, 3])", "3"}},
      .body = extreme<1>,
  });
  registry.add({
      .name = "ARRAY_MIN",
      .parameters = {{"array", Type::kArray}},
      .summary = "The least element that is not NULL.",
      .examples = {{"ARRAY_MIN(ARRAY[1, NULL, 3])", "1"}},
      .body = extreme<-1>,
  });
}

void add_sets(Registry& registry) {
  registry.add({
      .name = "ARRAY_DISTINCT",
      .parameters = {{"array", Type::kArray}},
      .returns = Type::kArray,
      .summary = "The first of each group of equal elements.",
      .examples = {{"ARRAY_DISTINCT(ARRAY[3, 1, 3])", "[3,1]"}},
      .body = [](Arguments args) { return distinct(args[0].elements(), {}, Keep::kAll, args.arena()); },
  });
  registry.add({
      .name = "ARRAY_UNION",
      .parameters = {{"a", Type::kArray}, {"b", Type::kArray}},
      .returns = Type::kArray,
      .summary = "The distinct elements of a and then of b.",
      .examples = {{"ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3])", "[1,2,3]"}},
      .body =
          [](Arguments args) { return distinct(concatenate(args).elements(), {}, Keep::kAll, args.arena()); },
  });
  registry.add({
      .name = "ARRAY_INTERSECT",
      .parameters = {{"a", Type::kArray}, {"b", Type::kArray}},
      .returns = Type::kArray,
      .summary = "The distinct elements of a that b has too.",
      .examples = {{"ARRAY_INTERSECT(ARRAY[1, 2, 2], ARRAY[2, 3])", "[2]"}},
      .body =
          [](Arguments args) {
            return distinct(args[0].elements(), args[1].elements(), Keep::kShared, args.arena());
          },
  });
  registry.add({
      .name = "ARRAY_EXCEPT",
      .parameters = {{"a", Type::kArray}, {"b", Type::kArray}},
      .returns = Type::kArray,
      .summary = "The distinct elements of a that b lacks.",
      .examples = {{"ARRAY_EXCEPT(ARRAY[1, 1, 2], ARRAY[2, 3])", "[1]"}},
      .body =
          [](Arguments args) {
            return distinct(args[0].elements(), args[1].elements(), Keep::kUnshared, args.arena());
          },
  });
}

}  // namespace

void add_array(Registry& registry) {
  add_building(registry);
  add_searching(registry);
  add_sets(registry);
}

}  // namespace ep::functions

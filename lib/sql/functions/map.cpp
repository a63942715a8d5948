// Maps and rows, and the subscript and the size of any collection.
#include <fmt/format.h>

#include <algorithm>

#include "core/json/walk.hpp"
#include "sql/compiler/evaluator.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/key.hpp"
#include "sql/value/member.hpp"

namespace ep::functions {
namespace {

bool is_raw(Value value, json::Kind kind) {
  return value.type() == Type::kJson && json::kind_of(value.text()) == kind;
}

[[noreturn]] void throw_not_a_collection(Type type) {
  throw RecordError{fmt::format("expected an array or a map, not {}", describe(type))};
}

void check_collection(FullType type) {
  if (!is_open(type.id) && type.id != Type::kArray && !has_entries(type.id)) throw_not_a_collection(type.id);
}

// An event's array is read only as far as the element.
Value element_at(Value array, Value index, Arguments args) {
  const std::optional<Value> whole = coerce(index, Type::kInt, args.zone(), args.arena());
  if (!whole) throw RecordError{"the index of an array must be an integer"};
  std::int64_t position = whole->as_integer();
  if (position < 1) return {};
  if (array.type() == Type::kArray) {
    return static_cast<std::size_t>(position) <= array.elements().size()
               ? array.elements()[static_cast<std::size_t>(position) - 1]
               : Value{};
  }
  for (const std::string_view element : json::Elements{array.text()}) {
    if (--position == 0) return Value::json(element);
  }
  return {};
}

template <Value Entry::* Part>
Value parts_of(Value map, Arena& arena) {
  const std::span<Value> parts = arena.make_array<Value>(map.entries().size());
  std::transform(map.entries().begin(), map.entries().end(), parts.begin(),
                 [](const Entry& entry) { return entry.*Part; });
  return Value::array(parts);
}

Value item(Arguments args) {
  const Value key = args[1];
  if (args[0].type() == Type::kArray || is_raw(args[0], json::Kind::kArray)) {
    return element_at(args[0], key, args);
  }
  if (key.type() == Type::kString && is_raw(args[0], json::Kind::kObject)) {
    return member_of(args[0], key.text());
  }
  const Value map = decode(args[0], args.arena());
  if (!has_entries(map.type())) throw_not_a_collection(map.type());
  if (is_unnamed_row(map) && is_integer(key.type())) {
    return element_at(parts_of<&Entry::value>(map, args.arena()), key, args);
  }
  for (const Entry& entry : map.entries()) {
    if (try_compare(entry.key, key, args.zone(), args.arena()) == 0) return entry.value;
  }
  return {};
}

std::unique_ptr<sql::Evaluator> check_index(sql::Call& call) {
  const sql::Operand& collection = call.operands[0];
  const std::optional<Value>& index = call.operands[1].constant;
  if (index && is_integer(index->type()) && index->as_integer() < 1 && collection.type.id != Type::kMap) {
    throw Diagnostic{
        call.operands[1].site().span, "arrays count from 1",
        index->as_integer() == 0 ? "the first element is [1]" : "the last element of a is a[CARDINALITY(a)]"};
  }
  return nullptr;
}

Value cardinality(Arguments args) {
  std::size_t count = 0;
  if (is_raw(args[0], json::Kind::kArray)) {
    for ([[maybe_unused]] const std::string_view element : json::Elements{args[0].text()}) ++count;
  } else {
    const Value collection = decode(args[0], args.arena());
    check_collection(collection.type());
    count = collection.type() == Type::kArray ? collection.elements().size() : collection.entries().size();
  }
  return Value::integer(static_cast<std::int64_t>(count));
}

Value zip(std::span<const Value> keys, std::span<const Value> values, Arena& arena) {
  if (keys.size() != values.size()) throw RecordError{"the two arrays differ in length"};
  const std::span<Entry> entries = arena.make_array<Entry>(keys.size());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = {keys[i], values[i]};
  return make_map(entries, arena);
}

// Every second argument from `first` on, widened to one type.
std::span<const Value> column(Arguments args, std::size_t first) {
  const std::span<Value> values = args.arena().make_array<Value>(args.size() / 2);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = args[first + (2 * i)];
  widen_all(values, args.zone(), args.arena());
  return values;
}

std::unique_ptr<sql::Evaluator> check_pairs(sql::Call& call) {
  if (call.operands.size() % 2 == 0) return nullptr;
  throw Diagnostic{call.operands.back().site().span, "this key has no value", "write MAP[key, value, ...]"};
}

Value construct_row(Arguments args) {
  const std::span<Entry> fields = args.arena().make_array<Entry>(args.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Buffer& name = args.scratch();
    name.append(kUnnamedFieldPrefix);
    json::append_integer(name, static_cast<std::int64_t>(i));
    fields[i] = {args.keep(name.view()), args[i]};
  }
  return Value::row(fields);
}

Value entries_as_rows(Arguments args) {
  const std::span<Value> rows = args.arena().make_array<Value>(args[0].entries().size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::span<Entry> fields = args.arena().make_array<Entry>(2);
    fields[0] = {Value::string("key"), args[0].entries()[i].key};
    fields[1] = {Value::string("value"), args[0].entries()[i].value};
    rows[i] = Value::row(fields);
  }
  return Value::array(rows);
}

Value unite(Arguments args) {
  std::size_t size = 0;
  for (const Value map : args.all()) size += map.entries().size();
  const std::span<Entry> all = args.arena().make_array<Entry>(size);
  auto next = all.begin();
  for (const Value map : args.all()) next = std::copy(map.entries().begin(), map.entries().end(), next);
  return make_map(all, args.arena());
}

void add_access(Registry& registry) {
  registry.add({
      .name = "ITEM",
      .syntax = "array[index]\nmap[key]",
      .parameters = {{"collection", Type::kJson}, {"key"}},
      .derive =
          [](std::span<const FullType> types) {
            check_collection(types[0]);
            return FullType{};
          },
      .summary = "The element at index, from 1, or the value for key. NULL if there is none.",
      .examples = {{"ARRAY['a', 'b'][2]", R"("b")"}, {"MAP['a', 1]['z']", "null"}},
      .body = item,
      .specialize = check_index,
  });
  registry.add({
      .name = "CARDINALITY",
      .parameters = {{"collection", Type::kJson}},
      .returns = Type::kInt,
      .derive =
          [](std::span<const FullType> types) {
            check_collection(types[0]);
            return FullType{Type::kInt};
          },
      .summary = "The number of elements in an array, or of entries in a map or an object.",
      .examples = {{"CARDINALITY(ARRAY[1, NULL])", "2"}},
      .body = cardinality,
  });
  registry.add({
      .name = "MAP_KEYS",
      .parameters = {{"map", Type::kMap}},
      .returns = Type::kArray,
      .summary = "The keys of a map or an object.",
      .examples = {{"MAP_KEYS(MAP['a', 1, 'b', 2])", R"(["a","b"])"}},
      .body = [](Arguments args) { return parts_of<&Entry::key>(args[0], args.arena()); },
  });
  registry.add({
      .name = "MAP_VALUES",
      .parameters = {{"map", Type::kMap}},
      .returns = Type::kArray,
      .summary = "The values of a map or an object.",
      .examples = {{"MAP_VALUES(MAP['a', 1, 'b', 2])", "[1,2]"}},
      .body = [](Arguments args) { return parts_of<&Entry::value>(args[0], args.arena()); },
  });
  registry.add({
      .name = "MAP_ENTRIES",
      .parameters = {{"map", Type::kMap}},
      .returns = Type::kArray,
      .summary = "The entries of a map or an object, as rows with the fields key and value.",
      .examples = {{"MAP_ENTRIES(MAP['a', 1])", R"([{"key":"a","value":1}])"}},
      .body = entries_as_rows,
  });
}

void add_map_construction(Registry& registry) {
  registry.add({
      .name = "MAP",
      .syntax = "MAP[key, value, ...]",
      .parameters = {{"item", Type::kJson, kRepeated}},
      .returns = Type::kMap,
      .nulls = Nulls::kPass,
      .summary = "A map, which is written as a JSON object. Of two entries with one key, the later counts.",
      .examples = {{"MAP['id', 7, 'name', 'Ada']", R"({"id":7,"name":"Ada"})"}},
      .body = [](Arguments args) { return zip(column(args, 0), column(args, 1), args.arena()); },
      .specialize = check_pairs,
  });
  registry.add({
      .name = "MAP_FROM_ARRAYS",
      .parameters = {{"keys", Type::kArray}, {"values", Type::kArray}},
      .returns = Type::kMap,
      .summary = "A map from two arrays of the same length.",
      .examples = {{"MAP_FROM_ARRAYS(ARRAY['a', 'b'], ARRAY[1, 2])", R"({"a":1,"b":2})"}},
      .body = [](Arguments args) { return zip(args[0].elements(), args[1].elements(), args.arena()); },
  });
  registry.add({
      .name = "MAP_UNION",
      .parameters = {{"map", Type::kMap}, {"map", Type::kMap, kRepeated}},
      .returns = Type::kMap,
      .summary = "The entries of all the maps. Of two with one key, the later counts.",
      .examples = {{"MAP_UNION(MAP['a', 1, 'b', 2], MAP['a', 3])", R"({"a":3,"b":2})"}},
      .body = unite,
  });
  registry.add({
      .name = "ROW",
      .syntax = "ROW(value, ...)\n(value, value, ...)",
      .parameters = {{"value", Type::kJson}, {"value", Type::kJson, kRepeated}},
      .returns = Type::kRow,
      .nulls = Nulls::kPass,
      .summary = "A row of the values. CAST gives names to its fields.",
      .examples = {{"(1, 'a') = ROW(1, 'a')", "true"}, {"ROW(7)", R"({"EXPR$0":7})"}},
      .body = construct_row,
  });
}

}  // namespace

void add_map(Registry& registry) {
  add_access(registry);
  add_map_construction(registry);
}

}  // namespace ep::functions

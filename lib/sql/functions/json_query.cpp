// Functions that test JSON text and look things up in it.
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/json_path.hpp"
#include "sql/functions/json_writer.hpp"
#include "sql/value/json.hpp"

namespace ep::functions {
namespace {

using json::Kind;
using json::kind_of;

// The JSON that the first argument holds as a string, or nothing if that is invalid. An object or an array of
// the event needs no string around it.
std::optional<std::string_view> document_of(Arguments args) {
  Value document = args[0];
  if (document.type() == Type::kJson) {
    if (kind_of(document.text()) != Kind::kString) return document.text();
    document = decode(document, args.arena());
  }
  if (document.type() != Type::kString) {
    Buffer& out = args.scratch();
    append_json(out, document);
    return args.arena().keep(out.view());
  }
  return json::validate(document.text()) ? std::nullopt : std::optional{trim(document.text())};
}

// What a path gives: a value, an error, or neither, which is called empty.
struct Lookup {
  std::string_view raw;
  std::string_view error;

  // Where a strict path gives an error, a lax path gives an empty result.
  static Lookup miss(const JsonPath& path, std::string_view why) { return {.error = path.lax ? "" : why}; }
};

Lookup look_up(Arguments args) {
  const JsonPath& path = args.prepared<JsonPath>(1);
  const std::optional<std::string_view> document = document_of(args);
  if (!document) return Lookup::miss(path, "the text is not valid JSON");
  if (kind_of(*document) == Kind::kNull) return {.error = "the document is null"};
  const std::optional<std::string_view> found = path.find(*document, args.arena());
  if (!found) return Lookup::miss(path, "the path leads to nothing");
  return kind_of(*found) == Kind::kNull ? Lookup::miss(path, "the path leads to null") : Lookup{*found};
}

[[noreturn]] void raise(const Lookup& lookup) {
  throw RecordError{std::string{lookup.error.empty() ? "the result is empty" : lookup.error}};
}

// A string loses its quotes.
Value as_string(Arguments args, std::string_view raw) {
  const bool is_plain = kind_of(raw) == Kind::kString || kind_of(raw) == Kind::kNull;
  return is_plain ? decode_json(raw, args.arena()) : json_text(args, Value::json(raw));
}

Value is_json(Arguments args) {
  const std::optional<std::string_view> document = args[0].is_null() ? std::nullopt : document_of(args);
  if (!document) return Value::boolean(false);
  const std::string_view wanted = args.string(1);
  if (wanted == "ARRAY") return Value::boolean(kind_of(*document) == Kind::kArray);
  if (wanted == "OBJECT") return Value::boolean(kind_of(*document) == Kind::kObject);
  return Value::boolean(wanted == "VALUE" || !is_container(*document));
}

Value json_exists(Arguments args) {
  const JsonPath& path = args.prepared<JsonPath>(1);
  Lookup lookup = look_up(args);
  // Flink takes the empty list for a find, so that a filter is always true there.
  if (lookup.raw == "[]" && path.may_find_several()) lookup = Lookup::miss(path, "the path leads to nothing");
  if (lookup.error.empty()) return Value::boolean(!lookup.raw.empty());
  const std::string_view on_error = args.string(2);
  if (on_error == "ERROR") raise(lookup);
  return on_error == "UNKNOWN" ? Value{} : Value::boolean(on_error == "TRUE");
}

// The cast that follows would round a fraction or take a number for a truth value, where Flink refuses.
bool may_return(Type found, std::string_view type) {
  if (type == "BOOLEAN") return found == Type::kBoolean;
  return !type.ends_with("INT") || is_integer(found) || found == Type::kString;
}

Value returned_as(std::string_view type, Arguments args, std::string_view raw) {
  const Value value = decode_json(raw, args.arena());
  if (!may_return(value.type(), type)) {
    throw RecordError{fmt::format("cannot return {} as {}", excerpt(raw), type)};
  }
  return type == "STRING" || type == "DECIMAL" ? as_string(args, raw) : value;
}

Value json_value(Arguments args) {
  constexpr std::size_t kOnEmpty = 3;
  constexpr std::size_t kOnError = 5;
  if (args[0].is_null() || args[1].is_null()) return {};
  Lookup lookup = look_up(args);
  if (is_container(lookup.raw)) {
    lookup = Lookup::miss(args.prepared<JsonPath>(1), "the path leads to an array or an object");
  }
  if (!lookup.raw.empty()) return returned_as(args.string(2), args, lookup.raw);

  const std::size_t clause = lookup.error.empty() ? kOnEmpty : kOnError;
  if (args.string(clause) == "ERROR") raise(lookup);
  return args[clause + 1];
}

std::string_view wrapped(Arguments args, std::string_view raw, std::string_view wrapper) {
  if (raw.empty() || wrapper == "WITHOUT" || (wrapper == "CONDITIONAL" && kind_of(raw) == Kind::kArray)) {
    return raw;
  }
  Buffer& out = args.scratch();
  out.push_back('[');
  out.append(raw);
  out.push_back(']');
  return args.arena().keep(out.view());
}

Value json_query(Arguments args) {
  constexpr std::size_t kOnEmpty = 4;
  constexpr std::size_t kOnError = 5;
  const bool wants_array = args.string(2) == "ARRAY";
  Lookup lookup = look_up(args);
  lookup.raw = wrapped(args, lookup.raw, args.string(3));
  if (!lookup.raw.empty() && !is_container(lookup.raw)) {
    lookup = Lookup::miss(args.prepared<JsonPath>(1), "the path leads to neither an array nor an object");
  } else if (wants_array && kind_of(lookup.raw) == Kind::kObject) {
    lookup = {.error = "the path leads to an object, not an array"};
  }

  if (lookup.raw.empty()) {
    const std::string_view behaviour = args.string(lookup.error.empty() ? kOnEmpty : kOnError);
    if (behaviour == "NULL") return {};
    if (behaviour == "ERROR" || (wants_array && behaviour == "EMPTY OBJECT")) raise(lookup);
    lookup.raw = behaviour == "EMPTY ARRAY" ? "[]" : "{}";
  }
  if (!wants_array) return json_text(args, Value::json(lookup.raw));
  ArenaList<Value> elements{args.arena()};
  for (const std::string_view element : json::Elements{lookup.raw}) {
    const Value text = as_string(args, element);
    elements.push_back(text.loose(!text.is_null()));
  }
  return Value::array(elements.items());
}

constexpr sql::Parameter kDocument{"json", Type::kJson};
constexpr sql::Parameter kPath{"path", Type::kString, kRequired, prepare<JsonPath::compile>};
constexpr sql::Parameter kClause{"clause", Type::kString};

}  // namespace

void add_json_query(Registry& registry) {
  registry.add({
      .name = "IS JSON",
      .syntax = "text IS [NOT] JSON [VALUE | SCALAR | ARRAY | OBJECT]",
      .parameters = {kDocument, kClause},
      .returns = Type::kBoolean,
      .nulls = Nulls::kPass,
      .summary = "Whether text is valid JSON, of the kind that is named. Never NULL.",
      .examples = {{"'[1]' IS JSON ARRAY", "true"}, {"'{' IS JSON", "false"}},
      .body = is_json,
  });
  registry.add({
      .name = "JSON_EXISTS",
      .syntax = "JSON_EXISTS(json, path [TRUE | FALSE | UNKNOWN | ERROR ON ERROR])",
      .parameters = {kDocument, kPath, kClause},
      .returns = Type::kBoolean,
      .summary =
          "Whether path leads to a value other than null. A path is $ and then steps: .name, ['name'], [0], "
          "[-1], [1:3], [*], ..name, [?(@.n > 1)] or .length(). Finding nothing is an error, unless the "
          "path begins with the word lax. json is a string, or an object or array of the event.",
      .examples = {{R"(JSON_EXISTS('{"a":[7]}', '$.a[0]'))", "true"},
                   {"JSON_EXISTS('{}', '$.a' UNKNOWN ON ERROR)", "null"}},
      .body = json_exists,
  });
  registry.add({
      .name = "JSON_VALUE",
      .syntax =
          "JSON_VALUE(json, path [RETURNING type] [NULL | ERROR | DEFAULT value ON EMPTY] [... ON ERROR])",
      .parameters =
          {kDocument, kPath, kClause, kClause, {"default", Type::kAny}, kClause, {"default", Type::kAny}},
      .returns = Type::kAny,
      .nulls = Nulls::kPass,
      .summary =
          "The scalar that path leads to, by default as a string. Finding none is empty for a lax path, and "
          "otherwise an error; both give NULL by default.",
      .examples = {{R"(JSON_VALUE('{"a":{"n":7}}', '$.a.n' RETURNING INT))", "7"},
                   {"JSON_VALUE('{}', 'lax $.a' DEFAULT 'none' ON EMPTY)", R"("none")"}},
      .body = json_value,
  });
  registry.add({
      .name = "JSON_QUERY",
      .syntax = "JSON_QUERY(json, path [RETURNING ARRAY<STRING>] [WITH [UN]CONDITIONAL ARRAY WRAPPER] "
                "[NULL | ERROR | EMPTY ARRAY | EMPTY OBJECT ON EMPTY] [... ON ERROR])",
      .parameters = {kDocument, kPath, kClause, kClause, kClause, kClause},
      .returns = Type::kAny,
      .summary = "The array or object that path leads to, as JSON text. A wrapper puts it in an array; a "
                 "conditional one only if it is not an array already.",
      .examples = {{R"(JSON_QUERY('[{"n":1},{"n":2}]', '$[*].n'))", R"("[1,2]")"},
                   {"JSON_QUERY('[1,2]', '$' RETURNING ARRAY<STRING>)", R"(["1","2"])"}},
      .body = json_query,
  });
}

}  // namespace ep::functions

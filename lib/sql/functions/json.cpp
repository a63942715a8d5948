// Functions that build JSON text, and that parse and quote it.
#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/validate.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/json_writer.hpp"
#include "sql/value/json.hpp"

namespace ep::functions {
namespace {

bool is_left_out(Arguments args, std::size_t index) {
  return args[index].is_null() && args.string(0) == "ABSENT";
}

Value json_object(Arguments args) {
  ArenaList<Entry> members{args.arena()};
  for (std::size_t i = 1; i + 1 < args.size(); i += 2) {
    if (!is_left_out(args, i + 1)) members.push_back({decode(args[i], args.arena()), args[i + 1]});
  }
  return json_text(args, Value::row(members.items()));
}

Value json_array(Arguments args) {
  ArenaList<Value> elements{args.arena()};
  for (std::size_t i = 1; i < args.size(); ++i) {
    if (!is_left_out(args, i)) elements.push_back(args[i]);
  }
  return json_text(args, Value::array(elements.items()));
}

Value parsed(Arguments args, JsonWriter::Duplicates duplicates) {
  if (const auto error = json::validate(args.string(0))) throw RecordError{error->message()};
  Buffer& out = args.scratch();
  JsonWriter{out, args.arena(), duplicates}.write(Value::json(trim(args.string(0))));
  return Value::json(args.arena().keep(out.view()));
}

Value embedded_json(Arguments args) {
  return trim(args.string(0)).empty() ? Value{} : parsed(args, JsonWriter::Duplicates::kLastCounts);
}

Value parse_json(Arguments args) {
  using enum JsonWriter::Duplicates;
  return parsed(args, args.has(1) && args.boolean(1) ? kLastCounts : kRefuse);
}

Value try_parse_json(Arguments args) {
  try {
    return parse_json(args);
  } catch (const RecordError&) {
    return {};
  }
}

void append_ascii_escape(Buffer& out, char32_t character) {
  constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  const auto append_unit = [&](char32_t unit) {
    out.append(fmt::format("\\u{:04x}", static_cast<unsigned>(unit)));
  };
  const auto byte = static_cast<char>(character);
  if (character > 0xFFFF) {
    append_unit(0xD800 + ((character - 0x10000) >> 10));
    append_unit(0xDC00 + (character & 0x3FF));
  } else if (const std::size_t index = kEscaped.find(byte);
             character < 0x80 && index != std::string_view::npos) {
    out.push_back('\\');
    out.push_back(kLetters[index]);
  } else if (character < 0x20 || character >= 0x80) {
    append_unit(character);
  } else {
    out.push_back(byte);
  }
}

Value json_quote(Arguments args) {
  Buffer& out = args.scratch();
  out.push_back('"');
  for (std::size_t offset = 0; offset < args.string(0).size();) {
    append_ascii_escape(out, utf8::next(args.string(0), offset));
    check_value_size(out.size());
  }
  out.push_back('"');
  return args.keep(out.view());
}

Value json_unquote(Arguments args) {
  const std::string_view text = args.string(0);
  const bool is_string = text.starts_with('"') && text.ends_with('"') && !json::validate(text);
  return is_string ? decode_json(text, args.arena()) : args[0];
}

void add_construction(Registry& registry) {
  registry.add({
      .name = "JSON_STRING",
      .parameters = {{"value", Type::kAny}},
      .returns = Type::kString,
      .summary = "Any value as JSON text, with the members of objects sorted by name.",
      .examples = {{"JSON_STRING(ARRAY[1, 2])", R"("[1,2]")"}},
      .body = [](Arguments args) { return json_text(args, args[0]); },
  });
  registry.add({
      .name = "JSON_OBJECT",
      .syntax = "JSON_OBJECT([[KEY] name VALUE value, ...] [NULL | ABSENT ON NULL])",
      .parameters = {{"on_null", Type::kString}, {"member", Type::kJson, kRepeated}},
      .returns = Type::kString,
      .nulls = Nulls::kPass,
      .summary =
          "The JSON text of an object. NULL values are kept by default. A JSON_OBJECT, JSON_ARRAY or JSON "
          "inside it is nested, rather than quoted as a string.",
      .examples = {{"JSON_OBJECT('b' VALUE JSON_ARRAY(1), 'a' VALUE NULL)", R"("{\"a\":null,\"b\":[1]}")"}},
      .body = json_object,
  });
  registry.add({
      .name = "JSON_ARRAY",
      .syntax = "JSON_ARRAY([value, ...] [NULL | ABSENT ON NULL])",
      .parameters = {{"on_null", Type::kString}, {"value", Type::kJson, kRepeated}},
      .returns = Type::kString,
      .nulls = Nulls::kPass,
      .summary = "The JSON text of an array. NULL values are left out by default.",
      .examples = {{"JSON_ARRAY(1, NULL, TRUE)", R"("[1,true]")"},
                   {"JSON_ARRAY(NULL NULL ON NULL)", R"("[null]")"}},
      .body = json_array,
  });
}

void add_parsing(Registry& registry) {
  registry.add({
      .name = "JSON",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kJson,
      .summary =
          "The value that JSON text spells, to nest in a JSON_OBJECT or a JSON_ARRAY. NULL for blank text.",
      .examples = {{"JSON_ARRAY(JSON('[1, 2]'))", R"("[[1,2]]")"}},
      .body = embedded_json,
  });
  registry.add({
      .name = "PARSE_JSON",
      .parameters = {{"text", Type::kString}, {"allow_duplicate_keys", Type::kBoolean, kOptional}},
      .returns = Type::kJson,
      .summary =
          "The value that JSON text spells. A key that occurs twice is an error unless allowed, and then "
          "the last counts.",
      .examples = {{R"(PARSE_JSON('{"a": [1, 2]}'))", R"({"a":[1,2]})"}},
      .body = parse_json,
  });
  registry.add({
      .name = "TRY_PARSE_JSON",
      .parameters = {{"text", Type::kString}, {"allow_duplicate_keys", Type::kBoolean, kOptional}},
      .returns = Type::kJson,
      .summary = "As PARSE_JSON, but NULL where that fails.",
      .examples = {{"TRY_PARSE_JSON('{')", "null"}},
      .body = try_parse_json,
  });
  registry.add({
      .name = "JSON_QUOTE",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "The text as a JSON string in quotes, with escapes for slashes and all that is not ASCII.",
      .examples = {{"JSON_QUOTE('é')", R"("\"\\u00e9\"")"}},
      .body = json_quote,
  });
  registry.add({
      .name = "JSON_UNQUOTE",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "What a JSON string in quotes holds. Any other text is returned as it is.",
      .examples = {{R"(JSON_UNQUOTE('"caf\u00e9"'))", R"("café")"}},
      .body = json_unquote,
  });
}

}  // namespace

void add_json(Registry& registry) {
  add_json_query(registry);
  add_construction(registry);
  add_parsing(registry);
}

}  // namespace ep::functions

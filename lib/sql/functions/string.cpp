// Functions that measure strings, change their case, cut them and join them.
#include <set>
#include <string>

#include "core/base/text.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/functions/unicode.hpp"

namespace ep::functions {
namespace {

Value initcap(Arguments args) {
  Buffer& out = args.scratch();
  bool in_word = false;
  for (const char c : args.string(0)) {
    out.push_back(in_word ? to_lower(c) : to_upper(c));
    in_word = is_letter(c) || is_digit(c);
  }
  return args.keep(out.view());
}

Value substring(Arguments args) {
  if (args.has(2) && args.integer(2) < 0) return {};
  std::string_view text = args.string(0);
  const std::int64_t start = args.integer(1);
  const std::int64_t skipped = start < 0 ? length_of(text) + start : std::max<std::int64_t>(start - 1, 0);
  text = skipped < 0 ? "" : after_characters(text, skipped);
  return Value::string(args.has(2) ? first_characters(text, args.integer(2)) : text);
}

Value right(Arguments args) {
  const std::string_view text = args.string(0);
  return Value::string(after_characters(text, length_of(text) - std::max<std::int64_t>(args.integer(1), 0)));
}

// The characters to trim, each once and in order, so that a long list costs little.
class TrimSet {
 public:
  static TrimSet of(std::string_view characters) {
    TrimSet set;
    while (!characters.empty()) set.members_.emplace(take_character(characters));
    return set;
  }

  std::string_view trim_start(std::string_view text) const {
    for (std::string_view rest = text; !rest.empty() && members_.contains(take_character(rest));) text = rest;
    return text;
  }

  std::string_view trim_end(std::string_view text) const {
    while (!text.empty()) {
      std::size_t last = text.size() - 1;
      while (last > 0 && utf8::is_continuation(text[last])) --last;
      if (!members_.contains(text.substr(last))) break;
      text = text.substr(0, last);
    }
    return text;
  }

  std::string_view trim_both(std::string_view text) const { return trim_end(trim_start(text)); }

 private:
  std::set<std::string, std::less<>> members_;
};

template <auto Trim>
Value trimmed(Arguments args) {
  static const TrimSet kSpace = TrimSet::of(" ");
  const TrimSet& set = args.has(1) ? args.prepared<TrimSet>(1) : kSpace;
  return Value::string((set.*Trim)(args.string(0)));
}

Value trim_side(Arguments args) {
  const TrimSet& set = args.prepared<TrimSet>(1);
  std::string_view text = args.string(2);
  if (args.string(0) != "TRAILING") text = set.trim_start(text);
  return Value::string(args.string(0) == "LEADING" ? text : set.trim_end(text));
}

Value join(Arguments args, std::string_view separator, std::span<const Value> parts) {
  Buffer& out = args.scratch();
  std::string_view before;
  for (const Value part : parts) {
    if (part.is_null()) continue;
    out.append(std::exchange(before, separator));
    append_checked(out, part.text());
  }
  return args.keep(out.view());
}

void append_repeated(Buffer& out, std::string_view text, std::int64_t count) {
  if (text.empty() || count <= 0) return;
  check_value_size(std::min(static_cast<std::size_t>(count), kMaxValueBytes + 1) * text.size());
  for (; count > 0; --count) out.append(text);
}

Value repeat(Arguments args) {
  Buffer& out = args.scratch();
  append_repeated(out, args.string(0), args.integer(1));
  return args.keep(out.view());
}

enum class Side { kLeft, kRight };

template <Side PaddedSide>
Value pad(Arguments args) {
  const std::string_view padding = args.string(2);
  if (args.integer(1) < 0 || padding.empty()) return {};
  const std::string_view text = first_characters(args.string(0), args.integer(1));
  const std::int64_t missing = args.integer(1) - length_of(text);

  Buffer& out = args.scratch();
  if (PaddedSide == Side::kRight) out.append(text);
  append_repeated(out, padding, missing / length_of(padding));
  out.append(first_characters(padding, missing % length_of(padding)));
  if (PaddedSide == Side::kLeft) out.append(text);
  return args.keep(out.view());
}

Value overlay(Arguments args) {
  const std::string_view text = args.string(0);
  const std::int64_t start = args.integer(2);
  if (start <= 0 || start > length_of(text)) return args[0];
  const std::string_view head = first_characters(text, start - 1);
  const std::int64_t replaced = args.has(3) ? args.integer(3) : length_of(args.string(1));

  Buffer& out = args.scratch();
  out.append(head);
  out.append(args.string(1));
  if (replaced > 0) out.append(after_characters(text.substr(head.size()), replaced));
  return args.keep(out.view());
}

Value reverse(Arguments args) {
  std::string_view rest = args.string(0);
  char* out = args.arena().allocate(rest.size());
  while (!rest.empty()) {
    const std::string_view character = take_character(rest);
    character.copy(out + rest.size(), character.size());
  }
  return Value::string({out, args.string(0).size()});
}

Value elt(Arguments args) {
  if (args[0].is_null() || args.integer(0) < 1 || args.integer(0) >= std::ssize(args)) return {};
  return args[static_cast<std::size_t>(args.integer(0))];
}

void add_length_and_case(Registry& registry) {
  registry.add({
      .name = "CHAR_LENGTH",
      .alias = "CHARACTER_LENGTH",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kInt,
      .summary = "The number of characters (not bytes) in text.",
      .examples = {{"CHAR_LENGTH('naïve')", "5"}},
      .body = [](Arguments args) { return Value::integer(length_of(args.string(0))); },
  });
  registry.add({
      .name = "UPPER",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "The text in upper case.",
      .examples = {{"UPPER('Große Straße')", R"("GROSSE STRASSE")"}},
      .body = [](Arguments args) { return Value::string(unicode::to_upper(args.string(0), args.arena())); },
  });
  registry.add({
      .name = "LOWER",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "The text in lower case.",
      .examples = {{"LOWER('ÅNGSTRÖM')", R"("ångström")"}},
      .body = [](Arguments args) { return Value::string(unicode::to_lower(args.string(0), args.arena())); },
  });
  registry.add({
      .name = "INITCAP",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary =
          "Capitalises each word, and lowers the rest of it. A word is a run of ASCII letters and digits.",
      .examples = {{"INITCAP('the QUICK fox')", R"("The Quick Fox")"}},
      .body = initcap,
  });
}

void add_cutting(Registry& registry) {
  registry.add({
      .name = "SUBSTRING",
      .alias = "SUBSTR",
      .syntax = "SUBSTRING(text FROM start [FOR length])\nSUBSTRING(text, start [, length])\n"
                "SUBSTR(text, start [, length])",
      .parameters = {{"text", Type::kString}, {"start", Type::kInt}, {"length", Type::kInt, kOptional}},
      .returns = Type::kString,
      .summary =
          "The characters from start on, which counts from 1, or from the end if it is negative. NULL for "
          "a negative length.",
      .examples = {{"SUBSTRING('ORD-2024' FROM 5)", R"("2024")"}, {"SUBSTR('ORD-2024', -4, 2)", R"("20")"}},
      .body = substring,
  });
  registry.add({
      .name = "LEFT",
      .parameters = {{"text", Type::kString}, {"length", Type::kInt}},
      .returns = Type::kString,
      .summary = "The first characters of text.",
      .examples = {{"LEFT('ORD-2024', 3)", R"("ORD")"}},
      .body = [](Arguments args) { return Value::string(first_characters(args.string(0), args.integer(1))); },
  });
  registry.add({
      .name = "RIGHT",
      .parameters = {{"text", Type::kString}, {"length", Type::kInt}},
      .returns = Type::kString,
      .summary = "The last characters of text.",
      .examples = {{"RIGHT('ORD-2024', 4)", R"("2024")"}},
      .body = right,
  });
  registry.add({
      .name = "TRIM",
      .syntax = "TRIM([[BOTH | LEADING | TRAILING] [characters] FROM] text)",
      .parameters = {{"side", Type::kString},
                     {"characters", Type::kString, kRequired, prepare<TrimSet::of>},
                     {"text", Type::kString}},
      .returns = Type::kString,
      .summary = "Removes any of the characters, by default spaces, from one or both ends.",
      .examples = {{"TRIM('  a b ')", R"("a b")"}, {"TRIM(LEADING '0' FROM '00420')", R"("420")"}},
      .body = trim_side,
  });
  registry.add({
      .name = "LTRIM",
      .parameters = {{"text", Type::kString}, {"characters", Type::kString, kOptional, prepare<TrimSet::of>}},
      .returns = Type::kString,
      .summary = "Removes any of the characters, by default spaces, from the start.",
      .examples = {{"LTRIM('-+-1-', '+-')", R"("1-")"}},
      .body = trimmed<&TrimSet::trim_start>,
  });
  registry.add({
      .name = "RTRIM",
      .parameters = {{"text", Type::kString}, {"characters", Type::kString, kOptional, prepare<TrimSet::of>}},
      .returns = Type::kString,
      .summary = "Removes any of the characters, by default spaces, from the end.",
      .examples = {{"RTRIM(' a  ')", R"(" a")"}},
      .body = trimmed<&TrimSet::trim_end>,
  });
  registry.add({
      .name = "BTRIM",
      .parameters = {{"text", Type::kString}, {"characters", Type::kString, kOptional, prepare<TrimSet::of>}},
      .returns = Type::kString,
      .summary = "Removes any of the characters, by default spaces, from both ends.",
      .examples = {{"BTRIM('[db]', '[]')", R"("db")"}},
      .body = trimmed<&TrimSet::trim_both>,
  });
}

void add_text_building(Registry& registry) {
  registry.add({
      .name = "||",
      .syntax = "a || b",
      .parameters = {{"each side", Type::kString}, {"each side", Type::kString}},
      .returns = Type::kString,
      .summary = "Joins two strings. NULL if either is.",
      .examples = {{"'to' || 'day'", R"("today")"}},
      .body = [](Arguments args) { return join(args, "", args.all()); },
  });
  registry.add({
      .name = "CONCAT",
      .parameters = {{"text", Type::kString}, {"more", Type::kString, kRepeated}},
      .returns = Type::kString,
      .summary = "Joins strings. NULL if any of them is.",
      .examples = {{"CONCAT('a', '-', 'b')", R"("a-b")"}},
      .body = [](Arguments args) { return join(args, "", args.all()); },
  });
  registry.add({
      .name = "CONCAT_WS",
      .parameters = {{"separator", Type::kString}, {"text", Type::kString, kRepeated}},
      .returns = Type::kString,
      .nulls = Nulls::kPass,
      .summary = "Joins strings with a separator, and skips those that are NULL.",
      .examples = {{"CONCAT_WS('/', 'a', NULL, 'b')", R"("a/b")"}},
      .body =
          [](Arguments args) {
            return args[0].is_null() ? Value{} : join(args, args.string(0), args.all().subspan(1));
          },
  });
  registry.add({
      .name = "REPEAT",
      .parameters = {{"text", Type::kString}, {"count", Type::kInt}},
      .returns = Type::kString,
      .summary = "The text, count times over.",
      .examples = {{"REPEAT('ab', 3)", R"("ababab")"}},
      .body = repeat,
  });
  registry.add({
      .name = "LPAD",
      .parameters = {{"text", Type::kString}, {"length", Type::kInt}, {"padding", Type::kString}},
      .returns = Type::kString,
      .summary =
          "Pads text on the left, or cuts it, to length. NULL for a negative length or an empty padding.",
      .examples = {{"LPAD('42', 5, '0')", R"("00042")"}, {"LPAD('shipped', 4, '*')", R"("ship")"}},
      .body = pad<Side::kLeft>,
  });
  registry.add({
      .name = "RPAD",
      .parameters = {{"text", Type::kString}, {"length", Type::kInt}, {"padding", Type::kString}},
      .returns = Type::kString,
      .summary = "As LPAD, but pads on the right.",
      .examples = {{"RPAD('a', 4, 'xy')", R"("axyx")"}},
      .body = pad<Side::kRight>,
  });
  registry.add({
      .name = "OVERLAY",
      .syntax = "OVERLAY(text PLACING part FROM start [FOR length])",
      .parameters = {{"text", Type::kString},
                     {"part", Type::kString},
                     {"start", Type::kInt},
                     {"length", Type::kInt, kOptional}},
      .returns = Type::kString,
      .summary =
          "Replaces length characters, by default as many as part has. A length below 1 replaces all the "
          "rest, and a start outside the text nothing.",
      .examples = {{"OVERLAY('shipped' PLACING 'wh' FROM 1)", R"("whipped")"}},
      .body = overlay,
  });
  registry.add({
      .name = "REVERSE",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "The characters in the opposite order.",
      .examples = {{"REVERSE('café')", R"("éfac")"}},
      .body = reverse,
  });
  registry.add({
      .name = "ELT",
      .parameters = {{"index", Type::kInt}, {"first", Type::kAny}, {"more", Type::kAny, kRepeated}},
      .returns = Type::kAny,
      .nulls = Nulls::kPass,
      .summary = "The argument that index chooses, counting from 1. NULL if there is none.",
      .examples = {{"ELT(2, 'bronze', 'silver', 'gold')", R"("silver")"}},
      .body = elt,
  });
}

}  // namespace

void add_string(Registry& registry) {
  add_length_and_case(registry);
  add_cutting(registry);
  add_text_building(registry);
  add_string_search(registry);
  add_string_encoding(registry);
  add_url(registry);
}

}  // namespace ep::functions

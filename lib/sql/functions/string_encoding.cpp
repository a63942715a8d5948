// Functions that turn strings into codes and bytes, and back.
#include <fmt/format.h>

#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/java_format.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/functions/unicode.hpp"

namespace ep::functions {
namespace {

using unicode::Charset;

Value chr(Arguments args) {
  Buffer& out = args.scratch();
  if (args.integer(0) >= 0) utf8::append(out, static_cast<char32_t>(args.integer(0) & 0xFF));
  return args.keep(out.view());
}

Value hex(Arguments args) {
  const Type type = args[0].type();
  if (is_integer(type)) return args.keep(fmt::format("{:X}", static_cast<std::uint64_t>(args.integer(0))));
  if (type != Type::kString && type != Type::kBytes) throw RecordError{"expected an integer or a string"};
  Buffer& out = args.scratch();
  append_hex(out, args.string(0));
  return args.keep(out.view());
}

Value unhex(Arguments args) {
  const std::string_view digits = args.string(0);
  if (std::any_of(digits.begin(), digits.end(), [](char c) { return hex_value(c) < 0; })) return {};
  Buffer& out = args.scratch();
  if (digits.size() % 2 == 1) out.push_back('\0');
  for (std::size_t i = digits.size() % 2; i < digits.size(); i += 2) {
    out.push_back(static_cast<char>((hex_value(digits[i]) * 16) + hex_value(digits[i + 1])));
  }
  return Value::bytes(args.arena().keep(out.view()));
}

Value to_base64(Arguments args) {
  Buffer& out = args.scratch();
  base64::encode(out, args.string(0));
  return args.keep(out.view());
}

Value from_base64(Arguments args) {
  Buffer& out = args.scratch();
  if (!base64::decode(out, args.string(0))) throw RecordError{"the text is not base64"};
  return args.keep(unicode::repair(out.view(), args.arena()));
}

Value formatted(Arguments args) {
  if (args[0].is_null()) return {};
  Buffer& out = args.scratch();
  const bool fits =
      args.prepared<JavaFormat>(0).append(out, args.all().subspan(1), args.zone(), args.arena());
  return fits ? args.keep(out.view()) : Value{};
}

}  // namespace

void add_string_encoding(Registry& registry) {
  registry.add({
      .name = "PRINTF",
      .parameters = {{"format", Type::kString, kRequired, prepare<JavaFormat::compile>},
                     {"value", Type::kAny, kRepeated}},
      .returns = Type::kString,
      .nulls = Nulls::kPass,
      .summary =
          "Formats values as Java's String.format does, with %s, %d, %f, %e, %g, %x, %o, %b, %c and %n. "
          "NULL if the format is invalid or does not suit them.",
      .examples = {{"PRINTF('%s: %,d x %.2f', 'KB', 1200, 49.5)", R"("KB: 1,200 x 49.50")"},
                   {"PRINTF('%d', 'a')", "null"}},
      .body = formatted,
  });
  registry.add({
      .name = "ASCII",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kInt,
      .summary = "The first byte of text, which is negative if it is not ASCII, or 0 for an empty text.",
      .examples = {{"ASCII('abc')", "97"}},
      .body =
          [](Arguments args) {
            return Value::integer(args.string(0).empty() ? 0
                                                         : static_cast<std::int8_t>(args.string(0).front()));
          },
  });
  registry.add({
      .name = "CHR",
      .parameters = {{"code", Type::kBigint}},
      .returns = Type::kString,
      .summary = "The Latin-1 character for code modulo 256, or an empty string for a negative code.",
      .examples = {{"CHR(65)", R"("A")"}},
      .body = chr,
  });
  registry.add({
      .name = "HEX",
      .parameters = {{"value", Type::kAny}},
      .returns = Type::kString,
      .summary = "An integer, or the bytes of a string, in hexadecimal.",
      .examples = {{"HEX(255)", R"("FF")"}, {"HEX('é')", R"("C3A9")"}},
      .body = hex,
  });
  registry.add({
      .name = "UNHEX",
      .parameters = {{"digits", Type::kString}},
      .returns = Type::kBytes,
      .summary =
          "The bytes that hexadecimal digits spell, or NULL. Of an odd number, the first gives a zero byte.",
      .examples = {{"DECODE(UNHEX('c3a9'), 'UTF-8')", R"("é")"}},
      .body = unhex,
  });
  registry.add({
      .name = "TO_BASE64",
      .parameters = {{"text", Type::kBytes}},
      .returns = Type::kString,
      .summary = "A string, or bytes, in base64.",
      .examples = {{"TO_BASE64('hi')", R"("aGk=")"}},
      .body = to_base64,
  });
  registry.add({
      .name = "FROM_BASE64",
      .parameters = {{"text", Type::kBytes}},
      .returns = Type::kString,
      .summary = "The UTF-8 string that base64 text encodes.",
      .examples = {{"FROM_BASE64('aGk=')", R"("hi")"}},
      .body = from_base64,
  });
  registry.add({
      .name = "ENCODE",
      .parameters = {{"text", Type::kString}, {"charset", Type::kString, kRequired, prepare<Charset::named>}},
      .returns = Type::kBytes,
      .summary =
          "The bytes of text in a character set, such as UTF-8, UTF-16, UTF-16LE, ISO-8859-1 or US-ASCII.",
      .examples = {{"HEX(ENCODE('é', 'UTF-16'))", R"("FEFF00E9")"}},
      .body =
          [](Arguments args) {
            return Value::bytes(args.prepared<Charset>(1).encode(args.string(0), args.arena()));
          },
  });
  registry.add({
      .name = "DECODE",
      .parameters = {{"bytes", Type::kBytes}, {"charset", Type::kString, kRequired, prepare<Charset::named>}},
      .returns = Type::kString,
      .summary = "The string that bytes spell in a character set.",
      .examples = {{"DECODE(UNHEX('E9'), 'ISO-8859-1')", R"("é")"}},
      .body =
          [](Arguments args) {
            return Value::string(args.prepared<Charset>(1).decode(args.string(0), args.arena()));
          },
  });
}

}  // namespace ep::functions

#include "operators/types/key_spelling.hpp"

#include "core/base/state.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"
#include "sql/value/key.hpp"

namespace ep::types {
namespace {

// Reads one value in the encoding of append_key(): a tag, a size, and then text or items.
template <typename IsNumber>
void append_part(Buffer& out, StateReader& in, IsNumber is_number) {
  const auto tag = static_cast<char>(in.number());
  if (tag == '[' || tag == '{') {
    out.push_back(tag);
    for (std::size_t item = 0, items = in.count(); item < items; ++item) {
      if (item > 0) out.push_back(',');
      if (tag == '{') {
        append_part(out, in, is_number);
        out.push_back(':');
      }
      append_part(out, in, is_number);
    }
    return out.push_back(tag == '[' ? ']' : '}');
  }
  const std::string_view text = in.text();
  if (tag != 's') return out.append(tag == 't' ? "true" : tag == 'f' ? "false" : tag == '0' ? "null" : text);
  is_number(text) ? out.append(text) : json::append_quoted(out, text);
}

// `is_number(part, text)` says how to write a scalar.
template <typename IsNumber>
void append_parts(Buffer& out, std::string_view key, IsNumber is_number) {
  if (key.empty()) return out.append("null");
  const std::size_t begin = out.size();
  StateReader in{key};
  std::size_t part = 0;
  const auto in_this_part = [&](std::string_view text) { return is_number(part, text); };
  append_part(out, in, in_this_part);
  if (in.at_end()) return;
  const std::string first{out.view().substr(begin)};
  out.truncate(begin);
  out.push_back('[');
  out.append(first);
  for (part = 1; !in.at_end(); ++part) {
    out.push_back(',');
    append_part(out, in, in_this_part);
  }
  out.push_back(']');
}

constexpr std::size_t kNumberPartBits = 8 * sizeof(NumberParts);

bool is_json_number(std::string_view json) { return json::kind_of(json) == json::Kind::kNumber; }

[[gnu::noinline]] std::optional<NumberParts> find_number_parts_slowly(std::string_view key,
                                                                      std::string_view spelling) {
  unsigned numbers = is_json_number(spelling) ? 1 : 0;
  if (spelling.starts_with('[')) {
    std::size_t part = 0;
    for (const std::string_view element : json::Elements{spelling}) {
      if (part < kNumberPartBits && is_json_number(element)) numbers |= 1U << part;
      ++part;
    }
  }
  thread_local Buffer rebuilt;
  rebuilt.clear();
  append_spelling(rebuilt, key, static_cast<NumberParts>(numbers));
  return rebuilt.view() == spelling ? std::optional{static_cast<NumberParts>(numbers)} : std::nullopt;
}

}  // namespace

std::string key_of(std::string_view spelling, std::size_t parts) {
  Buffer key;
  Arena arena;
  if (parts == 1) append_key(key, Value::json(spelling), arena);
  if (parts <= 1) return key.str();
  for (const std::string_view part : json::Elements{spelling}) append_key(key, Value::json(part), arena);
  return key.str();
}

void append_spelling(Buffer& out, std::string_view key, NumberParts numbers) {
  append_parts(out, key, [&](std::size_t part, std::string_view /*text*/) {
    return part < kNumberPartBits && (numbers >> part & 1) != 0;
  });
}

std::optional<NumberParts> find_number_parts(std::string_view key, std::string_view spelling) {
  // The tag and the size of a short string take the room of its quotes, and an escape would make it longer.
  if (spelling.front() == '"' && spelling.size() == key.size() && key.size() < 0x80) return 0;
  if (is_json_number(spelling) && key.substr(2) == spelling) return 1;
  return find_number_parts_slowly(key, spelling);
}

std::string show_key(std::string_view key) {
  Buffer text;
  append_parts(text, key, [](std::size_t /*part*/, std::string_view scalar) {
    return is_json_number(scalar) && !json::validate(scalar);
  });
  return excerpt(text.view());
}

}  // namespace ep::types

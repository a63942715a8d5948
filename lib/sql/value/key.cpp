// A key is a tag, a size, and then either that many bytes or the keys of that many items.
#include "sql/value/key.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "sql/value/json.hpp"
#include "sql/value/nesting.hpp"
#include "sql/value/text.hpp"

namespace ep {
namespace {

constexpr char kTextTag = 's';

char number_tag(KeyForm form) { return form == KeyForm::kUntyped ? kTextTag : 'n'; }

void append_head(Buffer& out, char tag, std::size_t size) {
  out.push_back(tag);
  for (; size >= 0x80; size >>= 7) out.push_back(static_cast<char>(size | 0x80));
  out.push_back(static_cast<char>(size));
}

void append_scalar(Buffer& out, char tag, std::string_view text) {
  append_head(out, tag, text.size());
  out.append(text);
}

// Uses the digits that the event has, so that ids too long for any type stay apart.
void append_number_text(Buffer& out, Value number) {
  if (is_integer(number.type())) return json::append_integer(out, number.as_integer());
  if (is_approximate(number.type()) && !std::isfinite(number.as_double())) {
    return append_java_number(out, number);
  }
  thread_local Buffer digits;
  digits.clear();
  append_json(digits, number);
  const std::optional<Numeral> numeral = read_numeral(digits.view());
  return numeral ? append_canonical(out, *numeral) : out.append(digits.view());
}

void append_container_key(Buffer& out, Value value, Arena& arena, KeyForm form) {
  const NestingGuard guard;
  const std::size_t start = out.size();
  if (value.type() == Type::kArray) {
    append_head(out, '[', value.elements().size());
    for (const Value element : value.elements()) {
      append_key(out, element, arena, form);
      check_value_size(out.size() - start);
    }
    return;
  }
  append_head(out, '{', value.entries().size());
  for (const KeyedIndex& keyed : sort_by_key(value.entries(), arena)) {
    out.append(keyed.key);
    append_key(out, value.entries()[keyed.index].value, arena, form);
    check_value_size(out.size() - start);
  }
}

template <typename Item, typename KeyOf>
std::span<const KeyedIndex> sorted(std::span<const Item> items, Arena& arena, KeyForm form, KeyOf key_of) {
  const std::span<KeyedIndex> keyed = arena.make_array<KeyedIndex>(items.size());
  // The buffer is moved out while it is used, since the key of a container calls this function again.
  thread_local Buffer spare;
  Buffer key = std::move(spare);
  for (std::size_t i = 0; i < items.size(); ++i) {
    key.clear();
    append_key(key, key_of(items[i]), arena, form);
    keyed[i] = {arena.keep(key.view()), i};
  }
  spare = std::move(key);
  std::sort(keyed.begin(), keyed.end());
  return keyed;
}

[[gnu::noinline]] void append_any_key(Buffer& out, Value value, Arena& arena, KeyForm form) {
  if (!is_raw_number(value)) value = decode(value, arena);
  const Type type = value.type();
  if (type == Type::kString || type == Type::kBytes) return append_scalar(out, kTextTag, value.text());
  if (type == Type::kNull) return append_head(out, '0', 0);
  if (type == Type::kBoolean) return append_head(out, value.is_true() ? 't' : 'f', 0);
  if (type == Type::kArray || has_entries(type)) return append_container_key(out, value, arena, form);
  thread_local Buffer text;
  text.clear();
  if (is_temporal(type)) {
    append_iso_text(text, value);
    return append_scalar(out, kTextTag, text.view());
  }
  append_number_text(text, value);
  append_scalar(out, number_tag(form), text.view());
}

}  // namespace

void append_key(Buffer& out, Value value, Arena& arena, KeyForm form) {
  // Nearly every key is an event's integer, or its short string without escapes, and so is canonical already.
  constexpr std::size_t kMostDigits = 19;
  const std::string_view raw = value.type() == Type::kJson ? value.text() : std::string_view{};
  const std::size_t size = raw.size() - 2;  // Without quotes. It wraps around if `raw` is shorter.
  if (size >= 0x80 || raw.front() != '"' || json::has_backslash({raw.data() + 1, size})) {
    if (raw.empty() || raw.size() > kMostDigits || !std::all_of(raw.begin(), raw.end(), is_digit)) {
      return append_any_key(out, value, arena, form);
    }
    return append_scalar(out, number_tag(form), raw);
  }
  char* const key = out.room(2 + size);
  key[0] = kTextTag;
  key[1] = static_cast<char>(size);
  std::memcpy(key + 2, raw.data() + 1, size);
  out.commit(2 + size);
}

std::span<const KeyedIndex> sort_by_key(std::span<const Value> values, Arena& arena) {
  return sorted(values, arena, KeyForm::kUntyped, [](Value value) { return value; });
}

std::span<const KeyedIndex> sort_by_key(std::span<const Entry> entries, Arena& arena) {
  return sorted(entries, arena, KeyForm::kTyped, [](const Entry& entry) { return entry.key; });
}

Value make_map(std::span<Entry> entries, Arena& arena) {
  const std::span<const KeyedIndex> keyed = sort_by_key(std::span<const Entry>{entries}, arena);
  const std::span<char> repeats = arena.make_array<char>(entries.size());
  for (std::size_t i = 0, first = 0; i < keyed.size(); ++i) {
    if (keyed[i].key != keyed[first].key) first = i;
    repeats[keyed[i].index] = static_cast<char>(i != first);
    entries[keyed[first].index].value = entries[keyed[i].index].value;
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (repeats[i] == 0) entries[kept++] = {decode(entries[i].key, arena), entries[i].value};
  }
  return Value::map(entries.first(kept));
}

}  // namespace ep

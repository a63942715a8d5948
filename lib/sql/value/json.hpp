// Values from JSON text, and back.
#pragma once

#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/json/text.hpp"
#include "sql/value/value.hpp"

namespace ep {

// Decodes one level: an array becomes an ARRAY and an object a ROW, whose members stay kJson. An integer is a
// loose BIGINT, or a DECIMAL if it is longer, and any other number a DOUBLE. Empty text is NULL. The result
// points into `raw` or `arena`.
Value decode_json(std::string_view raw, Arena& arena);

// Decodes a kJson, and returns any other value unchanged.
inline Value decode(Value value, Arena& arena) {
  return value.type() == Type::kJson ? decode_json(value.text(), arena) : value;
}

inline bool is_raw_number(Value value) {
  return value.type() == Type::kJson && json::kind_of(value.text()) == json::Kind::kNumber;
}

// A kJson keeps its bytes. Dates, times and intervals are ISO 8601 strings, and BYTES are base64.
void append_json(Buffer& out, Value value);
std::string to_json(Value value);
// Returns what append_json() writes. The text lies in `scratch`, unless the value is JSON already.
inline std::string_view json_of(Value value, Buffer& scratch) {
  if (value.type() == Type::kJson) return value.text();
  scratch.clear();
  append_json(scratch, value);
  return scratch.view();
}

}  // namespace ep

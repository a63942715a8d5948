#include "sql/value/member.hpp"

#include <algorithm>

#include "core/json/dotted_keys.hpp"
#include "core/json/walk.hpp"

namespace ep {

bool is_unnamed_row(Value value) {
  return value.type() == Type::kRow && !value.entries().empty() &&
         value.entries().front().key.text().starts_with(kUnnamedFieldPrefix);
}

Value member_of(Value value, std::string_view name) {
  if (value.type() == Type::kJson) return Value::json(json::find_member(value.text(), name));
  if (!has_entries(value.type())) return {};
  for (const Entry& entry : value.entries()) {
    if (entry.key.type() == Type::kString && entry.key.text() == name) return entry.value;
  }
  return {};
}

Value member_at(Value value, std::span<const std::string> names) {
  if (names.empty()) return value;
  if (value.type() == Type::kJson) return Value::json(json::find_path(value.text(), names));
  if (!has_entries(value.type())) return {};
  std::string key;
  for (std::size_t i = 0; i < std::min(names.size(), json::kMostNamesInKey); ++i) {
    key.append(i == 0 ? "" : ".").append(names[i]);
    const Value found = member_at(member_of(value, key), names.subspan(i + 1));
    if (!found.is_null()) return found;
  }
  return {};
}

}  // namespace ep

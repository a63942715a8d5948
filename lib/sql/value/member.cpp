#include "sql/value/member.hpp"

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

}  // namespace ep

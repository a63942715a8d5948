#include "sql/compiler/syntax.hpp"

#include <fmt/format.h>

#include "core/json/path.hpp"
#include "sql/value/json.hpp"

namespace ep::sql {
namespace {

std::string dump_names(const std::vector<std::string>& names) {
  json::Path path;
  for (const std::string& name : names) path.push_back({.name = name});
  return json::to_string(path);
}

std::string dump_literal(const StoredValue& literal) {
  Arena arena;
  const Value value = literal.view(arena);
  const Type type = value.type();
  const bool is_evident =
      type == Type::kNull || type == Type::kBoolean || type == Type::kInt || type == Type::kString;
  return is_evident ? to_json(value) : fmt::format("{} {}", to_string(value.full_type()), to_json(value));
}

}  // namespace

std::string to_string(const DeclaredType& declared) {
  if (declared.length > 0) {
    return fmt::format("{}{}({})", declared.padded ? "" : "VAR",
                       declared.type.id == Type::kString ? "CHAR" : "BINARY", declared.length);
  }
  std::string children;
  for (const DeclaredType& child : declared.children) {
    children += children.empty() ? "<" : ", ";
    if (declared.type.id == Type::kRow) children += dump_names({child.field_name}) + ' ';
    children += to_string(child);
  }
  return to_string(declared.type) + children + (children.empty() ? "" : ">");
}

std::string dump(const Node& node) {
  std::string text = node.function;
  switch (node.kind) {
    case Node::Kind::kLiteral: return dump_literal(node.literal);
    case Node::Kind::kProperty: return dump_names(node.names);
    case Node::Kind::kMember:
      return fmt::format("({}).{}", dump(node.arguments.front()), dump_names(node.names));
    case Node::Kind::kElement: return "#";
    case Node::Kind::kEach: text = "#each"; break;
    case Node::Kind::kWith: text = "#with"; break;
    case Node::Kind::kCall: break;
  }
  text += '(';
  for (const Node& argument : node.arguments) {
    if (&argument != node.arguments.data()) text += ", ";
    text += dump(argument);
  }
  if (node.target) text += " AS " + to_string(*node.target);
  return text + ')';
}

}  // namespace ep::sql

// Compiles the JSON of an Avro schema. Defaults and aliases are ignored: only a second schema needs them.
#include "connect/avro/schema.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"
#include "core/json/walk.hpp"

namespace ep::avro {
namespace {

constexpr std::size_t kMaxSchemaDepth = 500;

constexpr std::array<std::pair<std::string_view, Type>, 8> kPrimitives{{
    {"null", Type::kNull},
    {"boolean", Type::kBoolean},
    {"int", Type::kInt},
    {"long", Type::kLong},
    {"float", Type::kFloat},
    {"double", Type::kDouble},
    {"bytes", Type::kBytes},
    {"string", Type::kString},
}};

struct LogicalType {
  std::string_view name;
  Type base;
  Logical logical;
  std::int64_t nanos_per_unit = 0;
  std::size_t size = 0;  // If a fixed must have a certain one.
};

constexpr std::array<LogicalType, 14> kLogicalTypes{{
    {"decimal", Type::kBytes, Logical::kDecimal},
    {"decimal", Type::kFixed, Logical::kDecimal},
    {"big-decimal", Type::kBytes, Logical::kBigDecimal},
    {"uuid", Type::kFixed, Logical::kUuid, 0, 16},
    {"duration", Type::kFixed, Logical::kDuration, 0, 12},
    {"date", Type::kInt, Logical::kDate, 86'400'000'000'000},
    {"time-millis", Type::kInt, Logical::kTime, 1'000'000},
    {"time-micros", Type::kLong, Logical::kTime, 1'000},
    {"timestamp-millis", Type::kLong, Logical::kTimestamp, 1'000'000},
    {"timestamp-micros", Type::kLong, Logical::kTimestamp, 1'000},
    {"timestamp-nanos", Type::kLong, Logical::kTimestamp, 1},
    {"local-timestamp-millis", Type::kLong, Logical::kLocalTimestamp, 1'000'000},
    {"local-timestamp-micros", Type::kLong, Logical::kLocalTimestamp, 1'000},
    {"local-timestamp-nanos", Type::kLong, Logical::kLocalTimestamp, 1},
}};

std::optional<std::string> string_member(std::string_view object, std::string_view name) {
  const std::string_view raw = json::find_member(object, name);
  if (json::kind_of(raw) != json::Kind::kString) return std::nullopt;
  return json::unquote(raw);
}

[[noreturn]] void throw_lacks(std::string_view object, std::string_view name) {
  throw SchemaError{fmt::format("\"{}\" is missing or wrong in {}", name, excerpt(object))};
}

std::string_view required_member(std::string_view object, std::string_view name,
                                 std::optional<json::Kind> kind = {}) {
  const std::string_view raw = json::find_member(object, name);
  if (raw.empty() || (kind && json::kind_of(raw) != *kind)) throw_lacks(object, name);
  return raw;
}

// The specification has a reader ignore a logical type that is unknown or does not fit.
void apply_logical_type(std::string_view object, Node& node) {
  const std::optional<std::string> name = string_member(object, "logicalType");
  const auto* found = std::ranges::find_if(kLogicalTypes, [&](const LogicalType& type) {
    return type.name == name && type.base == node.type && (type.size == 0 || type.size == node.size);
  });
  if (found == kLogicalTypes.end()) return;
  if (found->logical == Logical::kDecimal) {
    const std::string_view raw = json::find_member(object, "scale");
    const std::optional<std::int64_t> scale = raw.empty() ? 0 : parse_integer(raw);
    if (!scale || *scale < 0 || *scale > INT32_MAX) return;
    node.scale = static_cast<std::int32_t>(*scale);
  }
  node.logical = found->logical;
  node.nanos_per_unit = found->nanos_per_unit;
}

std::string qualified(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
}

// Avro's libraries take comments, and Python's write NaN as a default, which readers here never use. Every
// other byte keeps its place, for error messages.
std::string as_strict_json(std::string_view written) {
  static const RE2 kToken{R"(("(?:[^"\\]|\\.)*"|//.*|(?s:/\*.*?\*/)|NaN|-?Infinity|^\xEF\xBB\xBF))",
                          RE2::Latin1};
  std::string text{written};
  re2::StringPiece token;
  for (std::size_t at = 0; kToken.Match(written, at, written.size(), RE2::UNANCHORED, &token, 1);) {
    const auto start = static_cast<std::size_t>(token.data() - written.data());
    at = start + token.size();
    if (token[0] == '"') continue;
    text.replace(start, token.size(), token.size(), ' ');
    if (token[0] == '-' || is_letter(token[0])) text[start] = '0';
  }
  return text;
}

class Compiler {
 public:
  explicit Compiler(std::vector<Node>& nodes) : nodes_(nodes) {}

  NodeIndex document(std::string_view written) {
    const std::string text = as_strict_json(written);
    if (const auto error = json::validate(text, kMaxSchemaDepth)) throw SchemaError{error->message()};
    first_of_document_ = static_cast<NodeIndex>(nodes_.size());
    return type(trim(text), "");
  }

 private:
  // `space` is the namespace of the nearest named type around `raw`.
  NodeIndex type(std::string_view raw, const std::string& space) {
    switch (json::kind_of(raw)) {
      case json::Kind::kString: return by_name(json::unquote(raw), {}, space);
      case json::Kind::kArray: return union_of(raw, space);
      case json::Kind::kObject: return by_definition(raw, space);
      default: throw SchemaError{fmt::format("{} is not a type", excerpt(raw))};
    }
  }

  NodeIndex by_name(const std::string& name, std::string_view attributes, const std::string& space) {
    for (const auto& [word, primitive] : kPrimitives) {
      if (name != word) continue;
      Node node{.type = primitive};
      apply_logical_type(attributes, node);
      return add(std::move(node));
    }
    auto found = names_.find(qualified(name, space));
    if (found == names_.end()) found = names_.find(name);
    if (found == names_.end()) throw SchemaError{fmt::format("unknown type \"{}\"", excerpt(name))};
    return found->second;
  }

  NodeIndex union_of(std::string_view branches, const std::string& space) {
    Node node{.type = Type::kUnion};
    for (const std::string_view branch : json::Elements{branches}) {
      node.children.push_back(type(branch, space));
      if (nodes_[node.children.back()].type == Type::kUnion) throw SchemaError{"a union holds a union"};
    }
    return add(std::move(node));
  }

  NodeIndex by_definition(std::string_view object, const std::string& space) {
    const std::string_view raw = required_member(object, "type");
    if (json::kind_of(raw) != json::Kind::kString) return type(raw, space);
    const std::string kind = json::unquote(raw);
    if (kind == "record" || kind == "error") return record(object, space);
    if (kind == "enum") return define(full_name(object, space), enumeration(object));
    if (kind == "fixed") return define(full_name(object, space), fixed(object));
    if (kind == "array") return collection(Type::kArray, required_member(object, "items"), space);
    if (kind == "map") return collection(Type::kMap, required_member(object, "values"), space);
    return by_name(kind, object, space);
  }

  NodeIndex collection(Type kind, std::string_view item, const std::string& space) {
    const NodeIndex child = type(item, space);
    return add({.type = kind, .children = {child}});
  }

  // The name is defined before the fields are compiled, since they may refer to it.
  NodeIndex record(std::string_view object, const std::string& space) {
    const std::string name = full_name(object, space);
    const std::size_t dot = name.rfind('.');
    const std::string own_space = dot == std::string::npos ? "" : name.substr(0, dot);
    const NodeIndex index = define(name, {.type = Type::kRecord});
    for (const std::string_view field :
         json::Elements{required_member(object, "fields", json::Kind::kArray)}) {
      const std::string label =
          json::quote(json::unquote(required_member(field, "name", json::Kind::kString)));
      const NodeIndex child = type(required_member(field, "type"), own_space);
      Node& node = nodes_[index];
      node.labels.push_back((node.children.empty() ? "" : ",") + label + ':');
      node.children.push_back(child);
    }
    return index;
  }

  static Node enumeration(std::string_view object) {
    Node node{.type = Type::kEnum};
    for (const std::string_view raw :
         json::Elements{required_member(object, "symbols", json::Kind::kArray)}) {
      if (json::kind_of(raw) != json::Kind::kString) throw_lacks(object, "symbols");
      node.labels.push_back(json::quote(json::unquote(raw)));
    }
    return node;
  }

  static Node fixed(std::string_view object) {
    const std::optional<std::int64_t> size = parse_integer(required_member(object, "size"));
    if (!size || *size < 0) throw_lacks(object, "size");
    Node node{.type = Type::kFixed, .size = static_cast<std::size_t>(*size)};
    apply_logical_type(object, node);
    return node;
  }

  static std::string full_name(std::string_view object, const std::string& space) {
    const std::string name = json::unquote(required_member(object, "name", json::Kind::kString));
    return qualified(name, string_member(object, "namespace").value_or(space));
  }

  // A schema may define again what one of its references has: two versions of a shared type can meet so.
  NodeIndex define(const std::string& name, Node node) {
    const auto earlier = names_.find(name);
    if (earlier != names_.end() && earlier->second >= first_of_document_) {
      throw SchemaError{fmt::format("type \"{}\" is defined twice", excerpt(name))};
    }
    node.name = name;
    return names_[name] = add(std::move(node));
  }

  NodeIndex add(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<NodeIndex>(nodes_.size() - 1);
  }

  std::vector<Node>& nodes_;
  TextMap<NodeIndex> names_;
  NodeIndex first_of_document_ = 0;
};

}  // namespace

std::string_view primitive_name(Type type) { return kPrimitives.at(static_cast<std::size_t>(type)).first; }

Schema::Schema(std::string_view text, std::span<const std::string> references) {
  Compiler compiler{nodes_};
  for (const std::string& reference : references) compiler.document(reference);
  root_ = compiler.document(text);
}

}  // namespace ep::avro

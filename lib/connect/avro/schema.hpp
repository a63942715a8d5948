// An Avro schema, compiled into a table of nodes that the transcoder walks.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ep::avro {

// Whether that is a wrong command or a failed run depends on where the schema came from.
class SchemaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Type : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kRecord,
  kEnum,
  kArray,
  kMap,
  kUnion,
  kFixed,
};

// Of the types up to kString.
std::string_view primitive_name(Type type);

enum class Logical : std::uint8_t {
  kNone,
  kDecimal,
  kBigDecimal,
  kUuid,
  kDuration,
  kDate,
  kTime,
  kTimestamp,
  kLocalTimestamp,
};

using NodeIndex = std::uint32_t;

struct Node {
  Type type = Type::kNull;
  Logical logical = Logical::kNone;
  std::string name;                 // Of a record, an enum or a fixed, with its namespace.
  std::size_t size = 0;             // Of a fixed, in bytes.
  std::int32_t scale = 0;           // Of a decimal.
  std::int64_t nanos_per_unit = 0;  // Of a time or a timestamp.
  // A record's fields, a union's branches, or the one type of an array's or a map's items.
  std::vector<NodeIndex> children;
  // JSON that is copied out as it is: `,"name":` for each field of a record, `"symbol"` for each of an enum.
  std::vector<std::string> labels;
};

class Schema {
 public:
  // `references` are schemas whose named types `text` may use, each after those that it uses itself.
  // Throws SchemaError.
  explicit Schema(std::string_view text, std::span<const std::string> references = {});

  const Node& root() const { return nodes_[root_]; }
  const Node& operator[](NodeIndex index) const { return nodes_[index]; }

 private:
  std::vector<Node> nodes_;
  NodeIndex root_ = 0;
};

}  // namespace ep::avro

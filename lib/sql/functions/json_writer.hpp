// JSON as Flink's functions write it: compact, with the members of each object sorted by name, and fractions
// in the notation of Java's BigDecimal.
#pragma once

#include <span>
#include <string_view>

#include "core/base/buffer.hpp"
#include "sql/compiler/function.hpp"
#include "sql/value/value.hpp"

namespace ep::functions {

// Every method throws RecordError past the limits on depth and size.
class JsonWriter {
 public:
  enum class Duplicates { kLastCounts, kRefuse };

  JsonWriter(Buffer& out, Arena& arena, Duplicates duplicates = Duplicates::kLastCounts)
      : out_(out), arena_(arena), duplicates_(duplicates) {}

  void write(Value value);

 private:
  void write_number(std::string_view text);
  void write_array(std::span<const Value> elements);
  void write_object(std::span<const Entry> members);
  void write_temporal(Value value);
  void open(char bracket);
  void close(char bracket);

  Buffer& out_;
  Arena& arena_;
  Duplicates duplicates_;
  std::size_t depth_ = 0;
};

// The STRING that a JsonWriter makes of `value`.
Value json_text(sql::Arguments args, Value value);

// Throws RecordError past the limit on the nesting of what a JSON function reads or writes.
void check_json_depth(std::size_t depth);

}  // namespace ep::functions

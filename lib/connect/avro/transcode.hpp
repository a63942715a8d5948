// Avro's binary encoding, turned straight into JSON text. Unions are unwrapped, decimals are exact numbers,
// dates and times are ISO strings, and bytes are base64.
#pragma once

#include <string_view>

#include "connect/avro/cursor.hpp"
#include "connect/avro/logical.hpp"
#include "connect/avro/schema.hpp"
#include "core/base/buffer.hpp"
#include "core/json/limits.hpp"

namespace ep::avro {

// Results are valid JSON on one line, and die at the next call. Bad data throws RecordError.
class Transcoder {
 public:
  explicit Transcoder(json::Limits limits);

  // Reads one value from the front of `bytes`, and steps over it.
  std::string_view next(const Schema& schema, std::string_view& bytes);
  // `bytes` must be exactly one value. Leftovers are the usual sign of a wrong schema.
  std::string_view whole(const Schema& schema, std::string_view bytes);
  // The value of a `bytes` or `fixed` node, whose length is known from elsewhere.
  std::string_view unframed(const Node& node, std::string_view bytes);

  // Of the outermost record that next() or whole() has read last, without its namespace. It dies with the
  // schema, and is empty if the value was no record.
  std::string_view type_name() const { return type_name_.substr(type_name_.rfind('.') + 1); }

 private:
  void value(const Node& node, std::size_t depth);
  void record(const Node& node, std::size_t depth);
  void collection(const Node& node, std::size_t depth);
  void integer(const Node& node);
  void boolean();
  void string();
  void binary(const Node& node, std::string_view bytes);
  std::size_t choice(std::size_t count, std::string_view what);
  void check_limits(std::size_t depth) const;

  json::Limits limits_;
  const Schema* schema_ = nullptr;
  std::string_view type_name_;
  Cursor in_{{}};
  Buffer out_;
  TemporalWriter temporals_;
};

}  // namespace ep::avro

// Turns bytes whose schema is known into JSON.
#pragma once

#include <string_view>

#include "connect/avro/transcode.hpp"
#include "connect/schemas/registry.hpp"

namespace ep::schemas {

// Results die at the next call. Bad data throws a RecordError that names the schema.
class BodyReader {
 public:
  explicit BodyReader(json::Limits limits) : limits_(limits), avro_(limits) {}

  // `frame` is that of `encoded`. A body that is JSON already is not validated.
  std::string_view registered(const Registry::Entry& entry, const Encoded& encoded, const Frame& frame);

  // These two are for --schema. Without a `frame`, all of `encoded` is the body.
  std::string_view avro(const avro::Schema& schema, std::string_view body);
  std::string_view protobuf(const ProtobufSchema& schema, const Encoded& encoded,
                            const std::optional<Frame>& frame);

  // Of the Avro record or Protobuf message that was read last.
  std::string_view type_name() const { return type_name_; }

 private:
  std::string_view transcode(const avro::Schema& schema, std::string_view body);
  std::string_view transcode(const ProtobufSchema& schema, const Encoded& encoded,
                             const std::optional<Frame>& frame);

  json::Limits limits_;
  avro::Transcoder avro_;
  Buffer protobuf_text_;
  std::string type_name_;
};

}  // namespace ep::schemas

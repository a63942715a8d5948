#include "connect/schemas/body_reader.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"

namespace ep::schemas {

std::string_view BodyReader::registered(const Registry::Entry& entry, const Encoded& encoded,
                                        const Frame& frame) {
  type_name_.clear();
  if (entry.type == "JSON") return frame.body;
  if (!entry.avro && !entry.protobuf) {
    throw RecordError{
        fmt::format("schema {} is {}, which is not supported", frame.id.text(), excerpt(entry.type))};
  }
  try {
    if (entry.protobuf) return transcode(*entry.protobuf, encoded, frame);
    // Serialisers send a lone `bytes` value without its length.
    if (entry.avro->root().type == avro::Type::kBytes) return avro_.unframed(entry.avro->root(), frame.body);
    return transcode(*entry.avro, frame.body);
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("invalid {} for schema {}: {}", entry.avro ? "Avro" : "Protobuf",
                                  frame.id.text(), error.what())};
  }
}

std::string_view BodyReader::avro(const avro::Schema& schema, std::string_view body) {
  try {
    return transcode(schema, body);
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("invalid Avro for --schema: {}", error.what())};
  }
}

std::string_view BodyReader::protobuf(const ProtobufSchema& schema, const Encoded& encoded,
                                      const std::optional<Frame>& frame) {
  try {
    return transcode(schema, encoded, frame);
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("invalid Protobuf for --schema: {}", error.what())};
  }
}

std::string_view BodyReader::transcode(const avro::Schema& schema, std::string_view body) {
  const std::string_view text = avro_.whole(schema, body);
  type_name_ = avro_.type_name();
  return text;
}

std::string_view BodyReader::transcode(const ProtobufSchema& schema, const Encoded& encoded,
                                       const std::optional<Frame>& frame) {
  std::string_view body = frame ? frame->body : encoded.bytes;
  const MessageType type = frame ? encoded.take_message_type(body) : MessageType{};
  protobuf_text_.clear();
  type_name_ = schema.append_json(protobuf_text_, type, body, limits_);
  return protobuf_text_.view();
}

}  // namespace ep::schemas

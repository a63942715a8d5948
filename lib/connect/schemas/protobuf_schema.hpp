// What decoders need of Protobuf. connect/protobuf provides it, and only the tools that read messages link
// that, since libprotobuf is slow to load.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "connect/schemas/framing.hpp"
#include "core/base/buffer.hpp"
#include "core/json/limits.hpp"

namespace ep::schemas {

// Threads may share one.
class ProtobufSchema {
 public:
  virtual ~ProtobufSchema() = default;

  // Appends valid JSON on one line, and returns the name of the type without its package. Throws RecordError
  // for bad data, and UsageError if nothing says which of several types it is.
  virtual std::string_view append_json(Buffer& out, const MessageType& type, std::string_view bytes,
                                       json::Limits limits) const = 0;
};

// A schema as a registry holds it.
struct SchemaText {
  std::string name;  // By which others refer to it.
  std::string text;
};

// Throws avro::SchemaError.
using ProtobufCompiler = std::unique_ptr<ProtobufSchema> (*)(const std::string& text,
                                                             std::span<const SchemaText> references);

}  // namespace ep::schemas

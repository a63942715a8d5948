// Turns the payload of a Kafka message, live or from a dump, into JSON text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/http/client.hpp"
#include "connect/schemas/framing.hpp"
#include "connect/schemas/protobuf_schema.hpp"
#include "core/base/state.hpp"
#include "core/json/limits.hpp"

namespace ep::schemas {

// kSchema is for messages that are all of --schema, and kRegistry for those that all name theirs.
enum class PayloadFormat { kDetect, kJson, kSchema, kRegistry };

struct PayloadOptions {
  PayloadFormat format = PayloadFormat::kDetect;
  // --schema is one of these two.
  std::optional<std::string> avro_schema;
  std::shared_ptr<const ProtobufSchema> protobuf_schema;
  std::optional<http::Options> registry;
  ProtobufCompiler compile_protobuf = nullptr;  // Needed with a registry.
  json::Limits limits;
};

class PayloadDecoder {
 public:
  // Throws UsageError if the schema or the registry's URL is invalid.
  explicit PayloadDecoder(const PayloadOptions& options);
  ~PayloadDecoder();

  // Returns a view into `payload` if that is JSON, which is not validated here; else JSON on one line, which
  // dies at the next call. Throws RecordError for a bad message, Failure if the registry cannot be asked, and
  // UsageError if the messages need --registry, --schema or --message.
  std::string_view decode(const Encoded& payload);

  // A key as text: decoded if it is framed for the registry, itself if it is text, else base64. Does not
  // disturb the result of decode(), and dies at the next call. Throws RecordError and Failure.
  std::string_view decode_key(const Encoded& key);

  // What the last payload was: "json", "avro" or "protobuf", with "-registry" if it named its schema.
  std::string_view format_name() const;
  // The name of its Avro record or Protobuf message, or nothing.
  std::string_view type_name() const;

  // Without a registry, an Avro --schema stands for the first id that a message names. A replica leaves that
  // message to the original: it throws RecordError.
  void become_replica();
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ep::schemas

// Turns the payload of a Kafka message, live or from a dump, into JSON text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/avro/framing.hpp"
#include "connect/http/client.hpp"
#include "core/json/limits.hpp"

namespace ep::avro {

enum class PayloadFormat { kDetect, kJson, kAvro, kAvroRegistry };

struct PayloadOptions {
  PayloadFormat format = PayloadFormat::kDetect;
  std::optional<std::string> schema;  // The text of --schema.
  std::optional<http::Options> registry;
  json::Limits limits;
};

// The payload or the key of a message.
struct Encoded {
  std::string_view bytes;
  std::optional<SchemaId> schema;  // If a header names one.
  // If not, they went through a dump that may have put U+FFFD in place of every byte that is not UTF-8.
  bool is_exact = true;
};

// Whether bytes are UTF-8 without control characters other than white space.
bool is_text(std::string_view bytes);

class PayloadDecoder {
 public:
  // Throws UsageError if the schema is invalid, or the format lacks its schema or registry.
  explicit PayloadDecoder(const PayloadOptions& options);
  ~PayloadDecoder();

  // Returns a view into `payload` if that is JSON, which is not validated here; else JSON on one line, which
  // dies at the next call. Throws RecordError for a bad message, Failure if the registry cannot be asked, and
  // UsageError if the messages need --registry or --schema.
  std::string_view decode(const Encoded& payload);

  // A key as text: decoded if it is framed for the registry, itself if it is text, else base64. Does not
  // disturb the result of decode(), and dies at the next call. Throws RecordError and Failure.
  std::string_view decode_key(const Encoded& key);

  // What the last payload was: "json", "avro", "avro-registry" or "json-registry".
  std::string_view format_name() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ep::avro

// Turns the payload of a Kafka message, live or from a dump, into JSON text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "connect/avro/http.hpp"
#include "core/json/limits.hpp"

namespace ep::avro {

// The headers in which a serialiser may name the schema, instead of putting its id before the payload.
inline constexpr std::string_view kValueSchemaHeader = "__value_schema_id";
inline constexpr std::string_view kApicurioSchemaHeader = "apicurio.value.globalId";
inline constexpr std::string_view kKeySchemaHeader = "__key_schema_id";

enum class PayloadFormat { kDetect, kJson, kAvro, kAvroRegistry };

struct PayloadOptions {
  PayloadFormat format = PayloadFormat::kDetect;
  std::optional<std::string> schema;  // The text of --schema.
  std::optional<RegistryOptions> registry;
  json::Limits limits;
};

class PayloadDecoder {
 public:
  // Throws UsageError if the schema is invalid, or the format lacks its schema or registry.
  explicit PayloadDecoder(const PayloadOptions& options);
  ~PayloadDecoder();

  // Returns a view into `payload` if that is JSON, which is not validated here; else JSON on one line, which
  // dies at the next call. `schema_header` is the value of the last such header, if there is one.
  // Throws RecordError for a bad message, Failure if the registry cannot be asked, and UsageError if the
  // messages need --registry or --schema.
  std::string_view decode(std::string_view payload, std::optional<std::string_view> schema_header = {});

  // A key as text: decoded if it is framed for the registry, itself if it is UTF-8, else base64. Does not
  // disturb the result of decode(), and dies at the next call.
  std::string_view decode_key(std::string_view key, std::optional<std::string_view> schema_header = {});

  // What the last payload was: "json", "avro", "avro-registry" or "json-registry".
  std::string_view format_name() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ep::avro

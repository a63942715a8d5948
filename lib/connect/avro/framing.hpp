// How a message names its schema: by an id in a registry, before the payload or in a header, or by the
// fingerprint of Avro's single-object encoding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ep::avro {

struct SchemaId {
  // Global ids and content ids are Apicurio's.
  enum class Kind { kId, kGuid, kGlobalId, kContentId };

  Kind kind = Kind::kId;
  std::string_view bytes;

  // In decimal, or as a GUID is written.
  std::string text() const;
};

// The schema that a header names, if it is one of those that serialisers write. `part` is "key" or "value".
std::optional<SchemaId> schema_id_in_header(std::string_view part, std::string_view name,
                                            std::string_view value);

struct Frame {
  SchemaId id;
  std::string_view body;
};

// Splits off the prefix that names a schema in a registry.
std::optional<Frame> split_prefix(std::string_view bytes);

struct SingleObject {
  std::uint64_t fingerprint = 0;
  std::string_view body;
};

std::optional<SingleObject> split_single_object(std::string_view bytes);

}  // namespace ep::avro

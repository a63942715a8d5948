// How a message names its schema: by an id in a registry, before the payload or in a header, or by the
// fingerprint of Avro's single-object encoding.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ep::schemas {

struct SchemaId {
  // Global ids and content ids are Apicurio's.
  enum class Kind { kId, kGuid, kGlobalId, kContentId };

  Kind kind = Kind::kId;
  std::string_view bytes;

  // Registries count from 1 or from 100,000, so a huge id is more probably some other binary data.
  bool is_likely() const { return bytes.starts_with('\0'); }
  // Nearly all registries stay below 262,144.
  bool is_small() const { return is_likely() && static_cast<unsigned char>(bytes[1]) < 4; }

  // In decimal, or as a GUID is written.
  std::string text() const;
};

// An id, and what follows it.
struct Frame {
  SchemaId id;
  std::string_view body;
};

// Which of the messages in a Protobuf schema a payload is. At most one of the two is set.
struct MessageType {
  // Confluent's: the position in the file, then in each enclosing message.
  std::vector<std::int64_t> indexes;
  std::string_view name;  // Apicurio's.
};

enum class Part { kKey, kValue };

// The payload or the key of a message.
struct Encoded {
  std::string_view bytes;
  Part part = Part::kValue;
  std::string_view topic;
  // If not, they went through a dump that may have put U+FFFD in place of every byte that is not UTF-8.
  bool is_exact = true;
  std::optional<Frame> header;  // The one that names the schema.
  std::string_view type_name;   // From a header.

  // Returns whether it is one of the headers with which serialisers describe this part.
  bool read_header(std::string_view name, std::string_view value);

  // The schema's id and the payload proper. What a header says goes before a prefix.
  std::optional<Frame> frame() const;
  // For Protobuf. Takes the type from the front of the frame's `body`, unless the headers have it. Throws
  // RecordError.
  MessageType take_message_type(std::string_view& body) const;

  // Throws RecordError if a dump has damaged the bytes.
  void check_intact() const;
};

struct SingleObject {
  std::uint64_t fingerprint = 0;
  std::string_view body;
};

std::optional<SingleObject> split_single_object(std::string_view bytes);

}  // namespace ep::schemas

#include "connect/avro/framing.hpp"

#include "connect/avro/cursor.hpp"
#include "connect/avro/logical.hpp"

namespace ep::avro {
namespace {

constexpr std::size_t kIdSize = 4;
constexpr std::size_t kLongIdSize = 8;
constexpr std::size_t kGuidSize = 16;

// Whether `text` is the three parts in a row.
bool is_made_of(std::string_view text, std::string_view prefix, std::string_view middle,
                std::string_view suffix) {
  return text.size() == prefix.size() + middle.size() + suffix.size() && text.starts_with(prefix) &&
         text.substr(prefix.size()).starts_with(middle) && text.ends_with(suffix);
}

}  // namespace

std::string SchemaId::text() const {
  if (kind != Kind::kGuid) return std::to_string(big_endian(bytes));
  Buffer guid;
  append_uuid(guid, bytes);
  return guid.str();
}

std::optional<SchemaId> schema_id_in_header(std::string_view part, std::string_view name,
                                            std::string_view value) {
  if (is_made_of(name, "__", part, "_schema_id")) {
    const std::optional<Frame> frame = split_prefix(value);
    return frame ? std::optional{frame->id} : std::nullopt;
  }
  if (value.size() != kLongIdSize && value.size() != kIdSize) return std::nullopt;
  if (is_made_of(name, "apicurio.", part, ".globalId")) return SchemaId{SchemaId::Kind::kGlobalId, value};
  if (is_made_of(name, "apicurio.", part, ".contentId")) return SchemaId{SchemaId::Kind::kContentId, value};
  return std::nullopt;
}

std::optional<Frame> split_prefix(std::string_view bytes) {
  const auto split = [&](SchemaId::Kind kind, std::size_t size) -> std::optional<Frame> {
    if (bytes.size() <= size) return std::nullopt;
    return Frame{{kind, bytes.substr(1, size)}, bytes.substr(1 + size)};
  };
  if (bytes.starts_with('\1')) return split(SchemaId::Kind::kGuid, kGuidSize);
  if (!bytes.starts_with('\0')) return std::nullopt;
  // No schema has the id 0, so four zero bytes can only be the start of a longer id.
  const bool is_long = bytes.starts_with(std::string_view{"\0\0\0\0\0", 1 + kIdSize});
  return is_long ? split(SchemaId::Kind::kGlobalId, kLongIdSize) : split(SchemaId::Kind::kId, kIdSize);
}

std::optional<SingleObject> split_single_object(std::string_view bytes) {
  constexpr std::string_view kMarker = "\xC3\x01";
  constexpr std::size_t kHeaderSize = kMarker.size() + sizeof(std::uint64_t);
  if (bytes.size() < kHeaderSize || !bytes.starts_with(kMarker)) return std::nullopt;
  return SingleObject{little_endian(bytes.substr(kMarker.size(), sizeof(std::uint64_t))),
                      bytes.substr(kHeaderSize)};
}

}  // namespace ep::avro

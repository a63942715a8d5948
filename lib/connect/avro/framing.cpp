#include "connect/avro/framing.hpp"

#include "connect/avro/cursor.hpp"
#include "connect/avro/logical.hpp"

namespace ep::avro {
namespace {

// `bytes` starts with a magic byte: 1 before a GUID, and 0 before a number.
std::size_t id_size(std::string_view bytes) {
  if (bytes.front() == 1) return SchemaId::kGuidSize;
  // No schema has the id 0, so four zero bytes can only be the start of a longer id.
  const bool is_long =
      bytes.starts_with(std::string_view{"\0\0\0\0\0", 5}) && bytes.size() > SchemaId::kGlobalIdSize;
  return is_long ? SchemaId::kGlobalIdSize : SchemaId::kIdSize;
}

std::optional<Frame> split_prefix(std::string_view bytes) {
  if (bytes.empty() || (bytes.front() != 0 && bytes.front() != 1)) return std::nullopt;
  const std::size_t size = id_size(bytes);
  if (bytes.size() <= size) return std::nullopt;
  return Frame{{bytes.substr(1, size)}, bytes.substr(1 + size)};
}

}  // namespace

std::string SchemaId::text() const {
  if (!is_guid()) return std::to_string(big_endian(bytes));
  Buffer guid;
  append_uuid(guid, bytes);
  return guid.str();
}

std::optional<Frame> find_frame(std::string_view payload, std::optional<std::string_view> header) {
  if (!header) return split_prefix(payload);
  if (SchemaId{*header}.is_global_id()) return Frame{{*header}, payload};
  const std::optional<Frame> named = split_prefix(*header);
  return named ? Frame{named->id, payload} : split_prefix(payload);
}

}  // namespace ep::avro

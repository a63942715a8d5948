// How a message names its schema in a registry: by a prefix, or by a header.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ep::avro {

// Its size tells its kind.
struct SchemaId {
  static constexpr std::size_t kIdSize = 4;
  static constexpr std::size_t kGlobalIdSize = 8;  // Of Apicurio 2.
  static constexpr std::size_t kGuidSize = 16;

  std::string_view bytes;

  bool is_global_id() const { return bytes.size() == kGlobalIdSize; }
  bool is_guid() const { return bytes.size() == kGuidSize; }
  // In decimal, or as a GUID is written.
  std::string text() const;
};

struct Frame {
  SchemaId id;
  std::string_view body;
};

// `header` is the value of the message's last schema header, which goes before a prefix.
std::optional<Frame> find_frame(std::string_view payload, std::optional<std::string_view> header);

}  // namespace ep::avro

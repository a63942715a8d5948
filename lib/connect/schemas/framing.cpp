#include "connect/schemas/framing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/avro/cursor.hpp"
#include "connect/avro/logical.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::schemas {
namespace {

constexpr std::size_t kIdSize = 4;
constexpr std::size_t kLongIdSize = 8;
constexpr std::size_t kGuidSize = 16;
constexpr std::int64_t kMaxIndexes = 32;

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

// A count and that many numbers, each as Avro writes an int. A count of 0 is short for the first message.
MessageType take_indexes(std::string_view& bytes) {
  avro::Cursor in{bytes};
  const std::int64_t count = in.integer();
  if (count < 0 || count > kMaxIndexes) throw RecordError{"its message indexes are malformed"};
  MessageType type{.indexes =
                       std::vector<std::int64_t>(static_cast<std::size_t>(std::max<std::int64_t>(count, 1)))};
  if (count > 0) std::ranges::generate(type.indexes, [&] { return in.integer(); });
  bytes = in.rest();
  return type;
}

// Apicurio writes a length, and a small message whose first field is the name. Only with a name of two
// letters can those bytes also be likely indexes.
std::optional<MessageType> take_type_name(std::string_view& bytes) {
  constexpr std::size_t kBeforeName = 3;
  if (bytes.size() <= kBeforeName || bytes[1] != '\x0A' || bytes[0] != bytes[2] + 2 || bytes[2] == 2)
    return std::nullopt;
  const std::string_view name = bytes.substr(kBeforeName, static_cast<unsigned char>(bytes[2]));
  const auto is_in_name = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  if (name.empty() || !is_letter(name.front()) || !std::ranges::all_of(name, is_in_name)) return std::nullopt;
  bytes.remove_prefix(kBeforeName + name.size());
  return MessageType{.name = name};
}

}  // namespace

std::string SchemaId::text() const {
  if (kind != Kind::kGuid) return std::to_string(avro::big_endian(bytes));
  Buffer guid;
  avro::append_uuid(guid, bytes);
  return guid.str();
}

bool Encoded::read_header(std::string_view name, std::string_view value) {
  const auto is = [&](std::string_view for_key, std::string_view for_value) {
    return name == (part == Part::kKey ? for_key : for_value);
  };
  const auto read_id = [&](SchemaId::Kind kind) {
    if (value.size() == kLongIdSize || value.size() == kIdSize) header = Frame{{kind, value}};
  };
  if (is("__key_schema_id", "__value_schema_id")) {
    if (const std::optional<Frame> named = split_prefix(value)) header = named;
  } else if (is("apicurio.key.globalId", "apicurio.value.globalId")) {
    read_id(SchemaId::Kind::kGlobalId);
  } else if (is("apicurio.key.contentId", "apicurio.value.contentId")) {
    read_id(SchemaId::Kind::kContentId);
  } else if (is("apicurio.protobuf.type.key", "apicurio.protobuf.type")) {
    type_name = value;
  } else {
    return false;
  }
  return true;
}

std::optional<Frame> Encoded::frame() const {
  return header ? Frame{header->id, bytes} : split_prefix(bytes);
}

MessageType Encoded::take_message_type(std::string_view& body) const {
  std::string_view indexes = header ? header->body : "";
  if (!indexes.empty()) return take_indexes(indexes);
  // Apicurio 3 writes the name before the payload even if a header has it too.
  if (header && type_name.empty()) return {.indexes = {0}};
  std::string_view rest = body;
  const std::optional<MessageType> named = take_type_name(rest);
  if (named && (!header || named->name == type_name)) {
    body = rest;
    return *named;
  }
  return header ? MessageType{.name = type_name} : take_indexes(body);
}

// A dump that has kept any byte that is not UTF-8 has kept them all.
void Encoded::check_intact() const {
  constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";
  if (is_exact) return;
  const auto is_replaced = [&](std::string_view text) {
    return text.find(kReplacementCharacter) != std::string_view::npos && utf8::is_valid(text);
  };
  if (is_replaced(bytes) || (header && is_replaced(header->id.bytes))) {
    throw RecordError{fmt::format(
        "the dump seems to have replaced bytes of the {} with U+FFFD, as rpk, kaf and jq do; read the "
        "topic itself, or what kcat -J has written",
        part == Part::kKey ? "key" : "message")};
  }
}

std::optional<SingleObject> split_single_object(std::string_view bytes) {
  constexpr std::string_view kMarker = "\xC3\x01";
  constexpr std::size_t kHeaderSize = kMarker.size() + sizeof(std::uint64_t);
  if (bytes.size() < kHeaderSize || !bytes.starts_with(kMarker)) return std::nullopt;
  return SingleObject{avro::little_endian(bytes.substr(kMarker.size(), sizeof(std::uint64_t))),
                      bytes.substr(kHeaderSize)};
}

}  // namespace ep::schemas

#include "connect/formats/dumps/dump_formats.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/base/base64.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::formats {
namespace {

using json::Kind;

Kind kind_of_member(std::string_view record, std::string_view name) {
  return json::kind_of(json::find_member(record, name));
}

bool decode_base64(std::string_view raw, Buffer& bytes) {
  if (json::kind_of(raw) != Kind::kString) return false;
  const std::string text = json::unquote(raw);
  return text.size() % 4 == 0 && base64::decode(bytes, text);
}

bool is_lambda_event(std::string_view record, bool /*in_array*/) {
  const std::string_view source = json::find_member(record, "eventSource");
  return source == R"("aws:kafka")" || source == R"("SelfManagedKafka")";
}

bool is_rpk(std::string_view record, bool /*in_array*/) {
  const Kind value = kind_of_member(record, "value");
  return kind_of_member(record, "timestamp") == Kind::kNumber &&
         (value == Kind::kString || value == Kind::kMissing || value == Kind::kNull);
}

bool has_text_timestamp(std::string_view record, bool /*in_array*/) {
  return kind_of_member(record, "timestamp") == Kind::kString;
}

bool has_text_value(std::string_view record, bool /*in_array*/) {
  const Kind value = kind_of_member(record, "Value");
  return value == Kind::kString || value == Kind::kNull;
}

bool is_kafka_ui(std::string_view record, bool in_array) {
  // It leaves out the value of a tombstone.
  if (kind_of_member(record, "Value") == Kind::kMissing) {
    return kind_of_member(record, "Headers") == Kind::kObject;
  }
  json::Member first;
  return json::Walk{record}.next(first) && first.is_named("Value") && has_text_value(record, in_array);
}

bool has_wrapped_value(std::string_view record, bool /*in_array*/) {
  return kind_of_member(json::find_member(record, "value"), "encoding") == Kind::kString;
}

bool is_rest_binary(std::string_view record, bool in_array) {
  Buffer bytes;
  const std::string_view value = json::find_member(record, "value");
  if (value != "null") return decode_base64(value, bytes) && (in_array || bytes.view().starts_with('{'));
  return in_array && decode_base64(json::find_member(record, "key"), bytes) && utf8::is_valid(bytes.view());
}

bool is_rest_json(std::string_view record, bool in_array) {
  const Kind value = kind_of_member(record, "value");
  return value == Kind::kObject || (in_array && value == Kind::kNull);
}

// The first that fits is taken.
constexpr std::array kFormats{
    DumpFormat{.name = "kcat",
               .timestamp = "ts",
               .payload = "payload",
               .required = "topic key payload",
               .others = "broker key_schema_id value_schema_id key_error payload_error",
               .hallmark = "tstype",
               .header_layout = HeaderLayout::kFlat,
               .error = "payload_error"},
    DumpFormat{.name = "kaf-each-row",
               .payload = "payload",
               .required = "topic timestamp payload",
               .confirm = has_text_timestamp,
               .key_encoding = Encoding::kTextOrNull,
               .payload_encoding = Encoding::kTextOrNull,
               .header_layout = HeaderLayout::kPairs},
    DumpFormat{.name = "kaf",
               .payload = "payload",
               .required = "timestamp key payload",
               .confirm = has_text_timestamp,
               .key_encoding = Encoding::kTextOrNull,
               .payload_encoding = Encoding::kTextOrNull,
               .header_layout = HeaderLayout::kPairs,
               .header_name_encoding = Encoding::kBase64,
               .header_encoding = Encoding::kBase64},
    DumpFormat{.name = "rpk",
               .required = "topic timestamp",
               .others = "value_size",
               .confirm = is_rpk,
               .header_layout = HeaderLayout::kPairs},
    DumpFormat{.name = "kafka-ui",
               .topic = "Topic",
               .partition = "Partition",
               .offset = "Offset",
               .timestamp = "Timestamp",
               .key = "Key",
               .payload = "Value",
               .headers = "Headers",
               .required = "Timestamp",
               .confirm = is_kafka_ui,
               .header_layout = HeaderLayout::kObject},
    DumpFormat{.name = "kafkactl",
               .topic = "Topic",
               .partition = "Partition",
               .offset = "Offset",
               .timestamp = "Timestamp",
               .key = "Key",
               .payload = "Value",
               .headers = "Headers",
               .required = "Value",
               .others = "keySchema keySchemaId valueSchema valueSchemaId",
               .confirm = has_text_value,
               .payload_encoding = Encoding::kTextOrBase64,
               .header_layout = HeaderLayout::kObject},
    DumpFormat{.name = "redpanda-console",
               .partition = "partitionID",
               .required = "value",
               .others = "compression",
               .hallmark = "isTransactional",
               .confirm = has_wrapped_value,
               .key_encoding = Encoding::kWrapped,
               .payload_encoding = Encoding::kWrapped,
               .header_layout = HeaderLayout::kPairs,
               .header_encoding = Encoding::kQuotedWrapped},
    DumpFormat{.name = "rest-proxy-binary",
               .timestamp = "",
               .headers = "",
               .required = "topic key value",
               .confirm = is_rest_binary,
               .key_encoding = Encoding::kBase64,
               .payload_encoding = Encoding::kBase64},
    DumpFormat{.name = "rest-proxy-json",
               .timestamp = "",
               .headers = "",
               .required = "topic key value",
               .confirm = is_rest_json},
    DumpFormat{.name = "lambda-msk",
               .confirm = is_lambda_event,
               .key_encoding = Encoding::kBase64,
               .payload_encoding = Encoding::kBase64,
               .header_layout = HeaderLayout::kObjects,
               .header_encoding = Encoding::kByteArray,
               .batch = "records"},
};

template <typename Predicate>
bool any_word(std::string_view words, Predicate holds) {
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (holds(word)) return true;
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  return false;
}

bool knows(const DumpFormat& format, const json::Member& member) {
  const auto is_it = [&](std::string_view name) { return member.is_named(name); };
  const std::array lists{format.topic, format.partition, format.offset,  format.timestamp,
                         format.key,   format.payload,   format.headers, format.others};
  return std::any_of(lists.begin(), lists.end(),
                     [&](std::string_view list) { return any_word(list, is_it); });
}

bool has_shape(const DumpFormat& format, std::string_view record) {
  if (!format.batch.empty()) return kind_of_member(record, format.batch) == Kind::kObject;
  for (const std::string_view name : {format.partition, format.offset}) {
    if (!parse_integer(json::find_member(record, name))) return false;
  }
  const bool has_hallmark = !format.hallmark.empty() && !json::find_member(record, format.hallmark).empty();
  for (const json::Member& member : json::Members{record}) {
    if (!has_hallmark && !knows(format, member)) return false;
  }
  return !any_word(format.required, [&](auto name) { return json::find_member(record, name).empty(); });
}

}  // namespace

std::span<const DumpFormat> dump_formats() { return kFormats; }

const DumpFormat* dump_format_named(std::string_view name) {
  for (const DumpFormat& format : kFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

const DumpFormat* recognise_dump(std::string_view record, bool in_array) {
  for (const DumpFormat& format : kFormats) {
    if (has_shape(format, record) && (format.confirm == nullptr || format.confirm(record, in_array))) {
      return &format;
    }
  }
  return nullptr;
}

}  // namespace ep::formats

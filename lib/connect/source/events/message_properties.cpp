#include "connect/source/events/message_properties.hpp"

#include <fmt/format.h>

#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "sql/compiler/path_parser.hpp"

namespace ep::source {
namespace {

// A NAME may be a nested path. Anything that is not, such as `trace-id`, is a name as it stands.
json::Path path_for(std::string_view label, const std::string& name) {
  if (name.empty()) throw UsageError{fmt::format("{}: the name is empty", label)};
  if (name.find_first_of(".`[") == std::string::npos) return {json::Step{.name = name}};
  return sql::parse_path(label, name);
}

void append_bytes(Buffer& out, std::optional<std::string_view> bytes) {
  if (!bytes) {
    out.append("null");
  } else if (utf8::is_text(*bytes)) {
    json::append_quoted(out, *bytes);
  } else {
    out.push_back('"');
    base64::encode(out, *bytes);
    out.push_back('"');
  }
}

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

std::string_view find_at(std::string_view value, const json::Path& path) {
  for (const json::Step& step : path) value = json::find_member(value, step.name);
  return value;
}

void append_number(Buffer& out, std::optional<std::int64_t> number) {
  if (!number) return out.append("null");
  json::append_integer(out, *number);
}

// Of several headers of one name the last counts, as in Kafka's own clients.
std::optional<std::string_view> last_header(const formats::Message& message, std::string_view name) {
  std::optional<std::string_view> value;
  for (const formats::Header& header : message.headers) {
    if (header.name == name) value = header.value;
  }
  return value;
}

schemas::Encoded encoded(const formats::Message& message, schemas::Part part, std::string_view bytes) {
  schemas::Encoded result;
  result.bytes = bytes;
  result.part = part;
  result.topic = message.topic;
  result.is_exact = message.exact_bytes;
  for (const formats::Header& header : message.headers)
    result.read_header(header.name, header.value.value_or(""));
  return result;
}

}  // namespace

std::optional<EventTime> message_time(const formats::Message& message) {
  const std::optional<std::string_view> text = last_header(message, kEventTimeHeader);
  const std::optional<EventTime> time = text ? calendar::Rfc3339Reader{}.read(*text) : std::nullopt;
  return time ? time : message.timestamp;
}

std::string_view decode_payload(schemas::PayloadDecoder& decoder, const formats::Message& message) {
  return decoder.decode(encoded(message, schemas::Part::kValue, *message.payload));
}

std::string_view decode_key(schemas::PayloadDecoder& decoder, const formats::Message& message) {
  return decoder.decode_key(encoded(message, schemas::Part::kKey, *message.key));
}

MessageProperties::MessageProperties(const EventOptions& options, schemas::PayloadDecoder& decoder)
    : decoder_(decoder) {
  const auto add = [&](std::string_view label, const std::string& name, Part part,
                       const std::string& header) {
    paths_.push_back(path_for(label, name));
    properties_.push_back({part, header});
  };
  if (options.time_as) add("--time-as", *options.time_as, Part::kTimestamp, {});
  if (options.key_as) add("--key-as", *options.key_as, Part::kKey, {});
  for (const HeaderOption& option : options.headers) {
    add("--header-as", option.property, Part::kHeader, option.header);
  }
  if (options.meta_as) add("--meta-as", *options.meta_as, Part::kMeta, {});
  if (options.type_as) add("--type-as", *options.type_as, Part::kType, {});
  editor_.emplace(json::Edits{.set = paths_});
}

std::string_view MessageProperties::add_to(std::string_view object, const formats::Message& message) {
  values_.clear();
  for (Property& property : properties_) {
    property.value.clear();
    append_value(property, message);
    // JSON among Avro or Protobuf may tell its type itself.
    const bool lacks_type = property.part == Part::kType && type_name_of(message).empty();
    const std::string_view own = lacks_type ? find_at(object, paths_[values_.size()]) : "";
    values_.push_back(own.empty() ? property.value.view() : own);
  }
  return editor_->apply(object, values_);
}

std::string_view MessageProperties::add_default_time(std::string_view object, EventTime time) {
  constexpr std::string_view kName = kAddedTimeProperty;
  // This looks for the rarest character first. memmem() would build a table for each event.
  constexpr std::size_t kUnderscore = kName.find('_');
  const bool may_have_it = object.find(kName.substr(kUnderscore)) != std::string_view::npos;
  if (may_have_it && !json::find_member(object, kName).empty()) return object;
  const std::string_view members = trim(object.substr(0, object.size() - 1));
  with_time_.clear();
  with_time_.append(members);
  if (members != "{") with_time_.push_back(',');
  with_time_.push_back('"');
  with_time_.append(kName);
  with_time_.append("\":");
  append_time(with_time_, time);
  with_time_.push_back('}');
  return with_time_.view();
}

void MessageProperties::append_value(Property& property, const formats::Message& message) {
  Buffer& out = property.value;
  switch (property.part) {
    case Part::kTimestamp: append_time(out, message_time(message)); break;
    case Part::kKey:
      if (!message.key) return out.append("null");
      json::append_quoted(out, decode_key(decoder_, message));
      break;
    case Part::kHeader: append_bytes(out, last_header(message, property.header)); break;
    case Part::kMeta: append_meta(out, message); break;
    case Part::kType: append_bytes(out, unless_empty(type_name_of(message))); break;
  }
}

std::string_view MessageProperties::type_name_of(const formats::Message& message) const {
  return message.decoded || !message.payload ? message.type_name : decoder_.type_name();
}

void MessageProperties::append_meta(Buffer& out, const formats::Message& message) {
  out.append(R"({"topic":)");
  append_bytes(out, unless_empty(message.topic));
  out.append(R"(,"partition":)");
  append_number(out, message.partition);
  out.append(R"(,"offset":)");
  append_number(out, message.offset);
  out.append(R"(,"timestamp":)");
  append_time(out, message.timestamp);
  out.push_back('}');
}

void MessageProperties::append_time(Buffer& out, std::optional<EventTime> time) {
  if (!time) return out.append("null");
  out.push_back('"');
  times_.append(out, *time);
  out.push_back('"');
}

}  // namespace ep::source

#include "connect/protobuf/json_writer.hpp"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <climits>
#include <map>

#include "connect/protobuf/files.hpp"
#include "connect/protobuf/scalar_messages.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/json/text.hpp"

namespace ep::protobuf {
namespace {

// The walk is recursive, and an Any can nest deeper than the parser alone allows.
constexpr std::size_t kDeepest = 500;

// A newer schema may add fields, but it may not change their types. Almost any bytes parse as some message,
// so this is the only sign of a wrong schema.
void check_types(const pb::Message& message) {
  const pb::UnknownFieldSet& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    const pb::FieldDescriptor* field = message.GetDescriptor()->FindFieldByNumber(unknown.field(i).number());
    if (field == nullptr) continue;
    throw RecordError{fmt::format("the data for {} is not of type {}", field->full_name(),
                                  enum_of(*field) != nullptr ? "enum" : field->type_name())};
  }
}

void append_int_or_name(Buffer& out, const pb::FieldDescriptor& field, std::int32_t number) {
  const pb::EnumDescriptor* type = enum_of(field);
  const pb::EnumValueDescriptor* named = type != nullptr ? type->FindValueByNumber(number) : nullptr;
  named != nullptr ? json::append_quoted(out, named->name()) : json::append_integer(out, number);
}

bool has_known_field(const pb::Message& message) {
  const pb::Descriptor& type = *message.GetDescriptor();
  const pb::UnknownFieldSet& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    if (type.FindFieldByNumber(unknown.field(i).number()) != nullptr) return true;
  }
  std::vector<const pb::FieldDescriptor*> set;
  message.GetReflection()->ListFields(message, &set);
  return !set.empty();
}

}  // namespace

JsonWriter::JsonWriter(Buffer& out, pb::MessageFactory& factory, json::Limits limits)
    : out_(out), factory_(factory), limits_{limits.max_record, std::min(limits.max_depth, kDeepest)} {}

void JsonWriter::write(const pb::Descriptor& type, std::string_view bytes) {
  const pb::Message& parsed = parse(type, bytes);
  if (!parsed.GetReflection()->GetUnknownFields(parsed).empty() && type.field_count() > 0 &&
      !has_known_field(parsed)) {
    throw RecordError{"the data has none of the fields of " + type.full_name()};
  }
  message(parsed);
  check_size();
}

const pb::Message& JsonWriter::parse(const pb::Descriptor& type, std::string_view bytes) {
  // Each level of Any holds a copy of all those within it.
  parsed_ += bytes.size();
  if (parsed_ > std::min<std::size_t>(limits_.max_record, INT_MAX)) {
    throw RecordError{fmt::format("longer than {} (--max-record)", format_size(limits_.max_record))};
  }
  pb::Message& parsed = *factory_.GetPrototype(&type)->New(&arena_);
  if (!parsed.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw RecordError{"the data cannot be read as " + type.full_name()};
  }
  return parsed;
}

void JsonWriter::message(const pb::Message& message) {
  using Type = pb::Descriptor;
  const Type& type = *message.GetDescriptor();
  check_types(message);
  if (append_as_scalar(out_, message)) return;
  switch (is_built_in(*type.file()) ? type.well_known_type() : Type::WELLKNOWNTYPE_UNSPECIFIED) {
    case Type::WELLKNOWNTYPE_UNSPECIFIED:
    case Type::WELLKNOWNTYPE_TIMESTAMP:
    case Type::WELLKNOWNTYPE_DURATION:
      open('{');
      members(message);
      return close('}');
    case Type::WELLKNOWNTYPE_ANY: return any(message);
    case Type::WELLKNOWNTYPE_VALUE: {
      const Field* kind = message.GetReflection()->GetOneofFieldDescriptor(message, type.oneof_decl(0));
      return kind == nullptr || kind->enum_type() != nullptr ? out_.append("null") : value(message, *kind);
    }
    // The wrappers, Struct, ListValue and FieldMask stand for their only field.
    default: return field(message, *type.field(0));
  }
}

void JsonWriter::members(const pb::Message& message) {
  const pb::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& each = *type.field(i);
    const bool is_unset = each.has_presence() && !message.GetReflection()->HasField(message, &each);
    if (is_unset && each.is_required()) throw RecordError{each.full_name() + " is required, but missing"};
    if (is_unset && each.real_containing_oneof() != nullptr) continue;
    json::append_key(out_, each.name());
    if (is_unset && !each.has_default_value()) {
      out_.append("null");
    } else {
      field(message, each);
    }
  }
}

void JsonWriter::field(const pb::Message& message, const Field& field) {
  if (field.is_map()) return map(message, field);
  if (!field.is_repeated()) return value(message, field);
  open('[');
  const int size = message.GetReflection()->FieldSize(message, &field);
  for (int i = 0; i < size; ++i) {
    if (i > 0) out_.push_back(',');
    value(message, field, i);
  }
  close(']');
}

// A map has no order, so its keys are sorted to give the same text on every run. The last of a key counts.
void JsonWriter::map(const pb::Message& message, const Field& field) {
  const Field& key = *field.message_type()->map_key();
  std::map<std::string, const pb::Message*> entries;
  const int size = message.GetReflection()->FieldSize(message, &field);
  for (int i = 0; i < size; ++i) {
    const pb::Message& entry = message.GetReflection()->GetRepeatedMessage(message, &field, i);
    check_types(entry);
    const std::size_t start = out_.size();
    value(entry, key);
    const std::string_view text = out_.view().substr(start);
    entries[text.starts_with('"') ? json::unquote(text) : std::string{text}] = &entry;
    out_.truncate(start);
  }
  open('{');
  for (const auto& [name, entry] : entries) {
    json::append_key(out_, name);
    value(*entry, *field.message_type()->map_value());
  }
  close('}');
}

void JsonWriter::value(const pb::Message& message, const Field& field, int index) {
  using Reflection = pb::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto get = [&](auto single, auto repeated) {
    return index == kNotRepeated ? (reflection.*single)(message, &field)
                                 : (reflection.*repeated)(message, &field, index);
  };
  check_size();
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return append_int_or_name(out_, field, get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
    case Field::CPPTYPE_INT64:
      return json::append_integer(out_, get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
    case Field::CPPTYPE_UINT32:
      return json::append_integer(out_, get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
    case Field::CPPTYPE_UINT64:
      return out_.append(
          fmt::format_int{get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64)}.c_str());
    case Field::CPPTYPE_DOUBLE:
      return json::append_double(out_, get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
    case Field::CPPTYPE_FLOAT:
      return json::append_float(out_, get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
    case Field::CPPTYPE_BOOL:
      return out_.append(get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false");
    case Field::CPPTYPE_ENUM:
      return append_int_or_name(out_, field,
                                get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
    case Field::CPPTYPE_STRING: {
      std::string scratch;
      const std::string& text = index == kNotRepeated
                                    ? reflection.GetStringReference(message, &field, &scratch)
                                    : reflection.GetRepeatedStringReference(message, &field, index, &scratch);
      if (field.type() != Field::TYPE_BYTES) return json::append_quoted(out_, text);
      out_.push_back('"');
      base64::encode(out_, text);
      return out_.push_back('"');
    }
    case Field::CPPTYPE_MESSAGE:
      return this->message(index == kNotRepeated ? reflection.GetMessage(message, &field)
                                                 : reflection.GetRepeatedMessage(message, &field, index));
  }
}

// If the schema lacks the type, "value" has the bytes.
void JsonWriter::any(const pb::Message& message) {
  const pb::Descriptor& type = *message.GetDescriptor();
  const std::string url = message.GetReflection()->GetString(message, type.field(0));
  const pb::Descriptor* held = type.file()->pool()->FindMessageTypeByName(url.substr(url.rfind('/') + 1));
  open('{');
  json::append_key(out_, "@type");
  json::append_quoted(out_, url);
  if (held == nullptr) {
    json::append_key(out_, "value");
    value(message, *type.field(1));
  } else if (const pb::Message& parsed =
                 parse(*held, message.GetReflection()->GetString(message, type.field(1)));
             is_built_in(*held->file())) {
    json::append_key(out_, "value");
    this->message(parsed);
  } else {
    check_types(parsed);
    members(parsed);
  }
  close('}');
}

void JsonWriter::open(char bracket) {
  if (++depth_ > limits_.max_depth) {
    throw RecordError{fmt::format("nested more than {} levels deep (--max-depth)", limits_.max_depth)};
  }
  out_.push_back(bracket);
}

void JsonWriter::close(char bracket) {
  --depth_;
  out_.push_back(bracket);
}

void JsonWriter::check_size() const {
  if (out_.size() > limits_.max_record) {
    throw RecordError{fmt::format("longer than {} as JSON (--max-record)", format_size(limits_.max_record))};
  }
}

}  // namespace ep::protobuf

#include "connect/protobuf/files.hpp"

#include <fmt/format.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>

#include "connect/avro/schema.hpp"
#include "connect/protobuf/common_types.hpp"
#include "core/base/text.hpp"

namespace ep::protobuf {
namespace {

// libprotobuf recurses once for each level, with no limit of its own.
constexpr int kMaxNesting = 100;
constexpr std::size_t kMaxImportDepth = 100;

// Stands in an option of the built-in files. Other files lose their options.
constexpr std::string_view kBuiltInMark = "built in";

struct FirstError final : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    if (text.empty()) text = fmt::format("{}:{}: {}", line + 1, column + 1, printable(message));
  }
  void AddError(const std::string& /*file*/, const std::string& element, const pb::Message* /*descriptor*/,
                ErrorLocation /*location*/, const std::string& message) override {
    if (text.empty()) text = fmt::format("{}: {}", printable(element), printable(message));
  }

  std::string text;
};

void check_nesting(const std::string& name, const std::string& text) {
  FirstError ignored;
  pb::io::ArrayInputStream input{text.data(), static_cast<int>(text.size())};
  pb::io::Tokenizer tokens{&input, &ignored};
  for (int depth = 0; tokens.Next();) {
    if (tokens.current().text == "}") depth = std::max(depth - 1, 0);
    if (tokens.current().text == "{" && ++depth > kMaxNesting) {
      throw avro::SchemaError{
          fmt::format("{}: nested more than {} levels deep", printable(name), kMaxNesting)};
    }
  }
}

// Options from other files, such as rules for validation, say nothing about the encoding. Without them, those
// files need not be found.
void drop_custom_options(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      drop_custom_options(*reflection.MutableMessage(&message, field));
      continue;
    }
    for (int i = reflection.FieldSize(message, field); i-- > 0;) {
      pb::Message& item = *reflection.MutableRepeatedMessage(&message, field, i);
      const auto* option = pb::DynamicCastToGenerated<pb::UninterpretedOption>(&item);
      if (option == nullptr) {
        drop_custom_options(item);
      } else if (option->name_size() != 1 || (option->name(0).name_part() != "allow_alias" &&
                                              option->name(0).name_part() != "map_entry")) {
        reflection.SwapElements(&message, field, i, reflection.FieldSize(message, field) - 1);
        reflection.RemoveLast(&message, field);
      }
    }
  }
}

// In proto2, libprotobuf sets aside a value that an enum has no name for, which loses its place in a list or
// a map. So such fields are parsed as numbers, and keep their enum's name where JSON's would be.
void open_enums(const pb::Descriptor& type, pb::DescriptorProto& declared) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    pb::FieldDescriptorProto& changed = *declared.mutable_field(i);
    changed.clear_json_name();
    if (field.enum_type() == nullptr) continue;
    changed.set_type(pb::FieldDescriptorProto::TYPE_INT32);
    changed.clear_type_name();
    changed.set_json_name(field.enum_type()->full_name());
    if (field.has_default_value())
      changed.set_default_value(std::to_string(field.default_value_enum()->number()));
  }
  for (int i = 0; i < type.nested_type_count(); ++i)
    open_enums(*type.nested_type(i), *declared.mutable_nested_type(i));
}

std::optional<pb::FileDescriptorProto> built_in(const std::string& name) {
  if (const pb::FileDescriptor* known = pb::DescriptorPool::generated_pool()->FindFileByName(name)) {
    pb::FileDescriptorProto file;
    known->CopyTo(&file);
    return file;
  }
  const std::optional<std::string> text = common_type_file(name);
  return text ? std::optional{parse_file(name, *text)} : std::nullopt;
}

}  // namespace

bool is_built_in(const pb::FileDescriptor& file) { return file.options().go_package() == kBuiltInMark; }

const pb::EnumDescriptor* enum_of(const pb::FieldDescriptor& field) {
  if (!field.has_json_name() || field.file()->syntax() == pb::FileDescriptor::SYNTAX_PROTO3)
    return field.enum_type();
  return field.file()->pool()->FindEnumTypeByName(field.json_name());
}

pb::FileDescriptorProto parse_file(const std::string& name, const std::string& text) {
  check_nesting(name, text);
  FirstError error;
  pb::io::ArrayInputStream input{text.data(), static_cast<int>(text.size())};
  pb::io::Tokenizer tokens{&input, &error};
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&error);
  pb::FileDescriptorProto file;
  if (!parser.Parse(&tokens, &file) || !error.text.empty()) {
    const bool has_edition = text.starts_with("edition ") || text.find("\nedition ") != std::string::npos;
    throw avro::SchemaError{fmt::format("{}:{}{}", printable(name), error.text,
                                        has_edition ? " Protobuf editions cannot be read." : "")};
  }
  file.set_name(name);
  file.clear_source_code_info();
  file.clear_service();
  drop_custom_options(file);
  return file;
}

const pb::FileDescriptor& Files::add(pb::FileDescriptorProto file, const Finder& find) {
  if (const pb::FileDescriptor* known = pool_.FindFileByName(file.name())) return *known;
  if (built_in(file.name())) return *import(file.name(), find);
  file.clear_options();
  const pb::FileDescriptor& built = build(std::move(file), find);
  own_.push_back(&built);
  return built;
}

// An import that cannot be found is an error only if one of its types is used.
const pb::FileDescriptor& Files::build(pb::FileDescriptorProto file, const Finder& find) {
  if (!unfinished_.insert(file.name()).second || unfinished_.size() > kMaxImportDepth) {
    throw avro::SchemaError{
        fmt::format("{}: its imports go round in a circle, or too deep", printable(file.name()))};
  }
  const pb::FileDescriptorProto declared = file;
  file.clear_dependency();
  file.clear_public_dependency();
  file.clear_weak_dependency();
  for (int i = 0; i < declared.dependency_size(); ++i) {
    if (import(declared.dependency(i), find) == nullptr) continue;
    if (std::ranges::count(declared.public_dependency(), i) > 0)
      file.add_public_dependency(file.dependency_size());
    file.add_dependency(declared.dependency(i));
  }
  unfinished_.erase(file.name());

  FirstError error;
  if (const pb::FileDescriptor* resolved = as_declared_.BuildFileCollectingErrors(file, &error)) {
    if (resolved->syntax() != pb::FileDescriptor::SYNTAX_PROTO3) {
      for (int i = 0; i < file.message_type_size(); ++i)
        open_enums(*resolved->message_type(i), *file.mutable_message_type(i));
    }
    if (const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(file, &error)) return *built;
  }
  if (!missing_.empty())
    error.text += printable(fmt::format(" These imports were not found: {}", fmt::join(missing_, ", ")));
  throw avro::SchemaError{fmt::format("{}: {}", printable(file.name()), error.text)};
}

// The standard files are always ours, even if the schema brings a copy.
const pb::FileDescriptor* Files::import(const std::string& name, const Finder& find) {
  if (const pb::FileDescriptor* known = pool_.FindFileByName(name)) return known;
  if (std::optional<pb::FileDescriptorProto> file = built_in(name)) {
    file->mutable_options()->set_go_package(std::string{kBuiltInMark});
    return &build(std::move(*file), find);
  }
  if (std::optional<pb::FileDescriptorProto> file = find(name)) return &add(std::move(*file), find);
  missing_.insert(name);
  return nullptr;
}

}  // namespace ep::protobuf

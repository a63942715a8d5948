#include "connect/protobuf/schema.hpp"

#include <fmt/format.h>
#include <google/protobuf/dynamic_message.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <ranges>
#include <set>

#include "connect/avro/schema.hpp"
#include "connect/io/file.hpp"
#include "connect/protobuf/files.hpp"
#include "connect/protobuf/json_writer.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::protobuf {
namespace {

using Types = std::vector<const pb::Descriptor*>;

void collect_types(const pb::Descriptor& type, Types& types) {
  if (!type.options().map_entry()) types.push_back(&type);
  for (int i = 0; i < type.nested_type_count(); ++i) collect_types(*type.nested_type(i), types);
}

std::string list_names(const Types& types) {
  std::vector<std::string> names(types.size());
  std::ranges::transform(types, names.begin(), &pb::Descriptor::full_name);
  return excerpt(fmt::format("{}", fmt::join(names, ", ")), 400);
}

// The parser declares a type for the entries of each `map<K, V>`. A registry counts only the messages that
// its text spells out, so the others must come last.
void put_map_entries_last(pb::RepeatedPtrField<pb::DescriptorProto>& types) {
  std::stable_partition(types.pointer_begin(), types.pointer_end(),
                        [](const pb::DescriptorProto* type) { return !type->options().map_entry(); });
  for (pb::DescriptorProto& type : types) put_map_entries_last(*type.mutable_nested_type());
}

// A registry gives text, or the base64 of a compiled file if that is what a client registered.
pb::FileDescriptorProto parse_registered(const std::string& name, const std::string& text) {
  pb::FileDescriptorProto file;
  if (Buffer bytes; base64::decode(bytes, trim(text)) && file.ParseFromString(bytes.str())) {
    file.set_name(name);
    return file;
  }
  file = parse_file(name, text);
  put_map_entries_last(*file.mutable_message_type());
  return file;
}

// Imports are relative to the root of a tree of schemas, which is the schema's folder or one above it.
std::optional<pb::FileDescriptorProto> find_near(const std::string& path, const std::string& name) {
  namespace fs = std::filesystem;
  for (fs::path folder = fs::absolute(path).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (std::error_code ignored; fs::is_regular_file(folder / name, ignored)) {
      return parse_file(name, io::read_option_file("--schema", folder / name));
    }
  }
  return std::nullopt;
}

class Schema final : public schemas::ProtobufSchema {
 public:
  // Bad data is reported in our own words.
  Schema() {
    static std::once_flag once;
    std::call_once(once, [] { pb::SetLogHandler(nullptr); });
  }

  // The last file to be added is the one that indexes count in.
  void add(pb::FileDescriptorProto file, const Files::Finder& find) {
    main_ = &files_.add(std::move(file), find);
  }

  // A descriptor set may be made of several files that no other imports.
  void look_for_rival_main() {
    std::set<const pb::FileDescriptor*> roots{files_.own().begin(), files_.own().end()};
    for (const pb::FileDescriptor* file : files_.own()) {
      for (int i = 0; i < file->dependency_count(); ++i) roots.erase(file->dependency(i));
    }
    has_rival_main_ = std::ranges::any_of(roots, [&](const pb::FileDescriptor* root) {
      return root != main_ && root->message_type_count() > 0;
    });
  }

  // `name` may lack its package, if that leaves no doubt.
  void choose(std::string_view name) {
    const Types all = types();
    Types found;
    if (name.starts_with('.')) name.remove_prefix(1);
    for (const pb::Descriptor* type : all) {
      if (type->full_name() == name) {
        found = {type};
        break;
      }
      if (type->full_name().ends_with(fmt::format(".{}", name))) found.push_back(type);
    }
    if (found.size() != 1) {
      throw UsageError{fmt::format("--message: {} is {} {}", excerpt(name),
                                   found.empty() ? "not one of" : "any of",
                                   list_names(found.empty() ? all : found))};
    }
    chosen_ = found.front();
  }

  Types types() const {
    Types all;
    for (const auto* file : files_.own() | std::views::reverse) {
      for (int i = 0; i < file->message_type_count(); ++i) collect_types(*file->message_type(i), all);
    }
    return all;
  }

  std::string_view append_json(Buffer& out, const schemas::MessageType& type, std::string_view bytes,
                               json::Limits limits) const override {
    const pb::Descriptor& descriptor = chosen_ != nullptr ? *chosen_ : resolve(type);
    JsonWriter{out, factory_, limits}.write(descriptor, bytes);
    return descriptor.name();
  }

 private:
  const pb::Descriptor& resolve(const schemas::MessageType& type) const {
    if (!type.name.empty()) return by_name(std::string{type.name});
    if (has_rival_main_ || (type.indexes.empty() && main_->message_type_count() != 1)) {
      throw UsageError{"say with --message which type the messages have: " + list_names(types())};
    }
    const pb::Descriptor* found = nullptr;
    for (const std::int64_t index : type.indexes) {
      if (index < 0 ||
          index >= (found != nullptr ? found->nested_type_count() : main_->message_type_count())) {
        throw RecordError{
            fmt::format("the schema has no message with the indexes [{}]", fmt::join(type.indexes, ", "))};
      }
      const int position = static_cast<int>(index);
      found = found != nullptr ? found->nested_type(position) : main_->message_type(position);
    }
    return found != nullptr ? *found : *main_->message_type(0);
  }

  const pb::Descriptor& by_name(const std::string& name) const {
    const pb::Descriptor* found = main_->FindMessageTypeByName(name);
    if (found == nullptr) found = main_->pool()->FindMessageTypeByName(name);
    if (found == nullptr) throw RecordError{"the schema has no message " + excerpt(name)};
    return *found;
  }

  Files files_;
  const pb::FileDescriptor* main_ = nullptr;
  bool has_rival_main_ = false;
  const pb::Descriptor* chosen_ = nullptr;
  mutable pb::DynamicMessageFactory factory_;  // It has a lock of its own.
};

std::optional<pb::FileDescriptorSet> as_descriptor_set(const std::string& content) {
  pb::FileDescriptorSet set;
  const bool is_set = set.ParseFromString(content) && set.file_size() > 0 && set.file(0).has_name();
  return is_set ? std::optional{std::move(set)} : std::nullopt;
}

}  // namespace

std::unique_ptr<schemas::ProtobufSchema> load(const std::string& path, const std::string& content,
                                              const std::optional<std::string>& message) {
  auto schema = std::make_unique<Schema>();
  try {
    if (const std::optional<pb::FileDescriptorSet> set = as_descriptor_set(content)) {
      const auto find = [&](const std::string& name) {
        const auto found = std::ranges::find(set->file(), name, &pb::FileDescriptorProto::name);
        return found == set->file().end() ? find_near(path, name) : *found;
      };
      for (const pb::FileDescriptorProto& file : set->file()) schema->add(file, find);
      schema->look_for_rival_main();
    } else {
      schema->add(parse_file(path, content), [&](const std::string& name) { return find_near(path, name); });
    }
    if (schema->types().empty()) throw avro::SchemaError{printable(path) + " declares no message"};
  } catch (const avro::SchemaError& error) {
    throw UsageError{fmt::format("--schema: invalid Protobuf schema: {}", error.what())};
  }
  if (message) schema->choose(*message);
  return schema;
}

std::unique_ptr<schemas::ProtobufSchema> compile(const std::string& text,
                                                 std::span<const schemas::SchemaText> references) {
  auto schema = std::make_unique<Schema>();
  schema->add(parse_registered("schema", text), [&](const std::string& name) {
    const auto found = std::ranges::find(references, name, &schemas::SchemaText::name);
    return found == references.end() ? std::nullopt : std::optional{parse_registered(name, found->text)};
  });
  return schema;
}

}  // namespace ep::protobuf

// Compiles .proto files and what they import, as protoc would. Errors are avro::SchemaError.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ep::protobuf {

namespace pb = google::protobuf;

pb::FileDescriptorProto parse_file(const std::string& name, const std::string& text);

// Whether it is our own copy of one of the standard files, whose fields are thus known.
bool is_built_in(const pb::FileDescriptor& file);

// Null unless the field was declared with an enum.
const pb::EnumDescriptor* enum_of(const pb::FieldDescriptor& field);

class Files {
 public:
  // Returns the file that is imported by that name, if there is one.
  using Finder = std::function<std::optional<pb::FileDescriptorProto>(const std::string&)>;

  // The result lives as long as this object.
  const pb::FileDescriptor& add(pb::FileDescriptorProto file, const Finder& find);

  // All but those that are built in, each after its imports.
  const std::vector<const pb::FileDescriptor*>& own() const { return own_; }

 private:
  const pb::FileDescriptor& build(pb::FileDescriptorProto file, const Finder& find);
  const pb::FileDescriptor* import(const std::string& name, const Finder& find);

  pb::DescriptorPool as_declared_;  // Only there does a field tell whether its type is an enum.
  pb::DescriptorPool pool_;
  std::vector<const pb::FileDescriptor*> own_;
  std::set<std::string> unfinished_;
  std::set<std::string> missing_;
};

}  // namespace ep::protobuf

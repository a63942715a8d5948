// The schemas of a registry, compiled and kept.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "connect/avro/schema.hpp"
#include "connect/schemas/framing.hpp"
#include "connect/schemas/protobuf_schema.hpp"
#include "connect/schemas/registry_server.hpp"
#include "core/base/hash.hpp"

namespace ep::schemas {

class Registry {
 public:
  struct Entry {
    std::string type;  // "AVRO", "JSON" or "PROTOBUF".
    std::optional<avro::Schema> avro;
    std::unique_ptr<ProtobufSchema> protobuf;
  };

  // Throws UsageError.
  Registry(const http::Options& options, ProtobufCompiler compile_protobuf)
      : server_(options), compile_protobuf_(compile_protobuf) {}

  // Asks once for each id in each topic. The result dies at the next call. Throws RecordError only if the
  // registry itself says that it has no such schema; any other trouble is no fault of the message, and throws
  // Failure.
  const Entry& find(SchemaId id, const Encoded& where);

  // As find(), but gives a replica of the registry a moment to learn of a new schema.
  const Entry& await(SchemaId id, const Encoded& where);
  // As find(), but never asks, and returns null instead.
  const Entry* find_known(SchemaId id, const Encoded& where);

 private:
  std::optional<Entry> fetch(SchemaId id, const Encoded& where);

  RegistryServer server_;
  ProtobufCompiler compile_protobuf_;
  std::string key_;  // Of what was last looked for.
  TextMap<Entry> entries_;
  // Forgotten now and then, since a replica of the registry may only have been behind.
  std::set<std::string, std::less<>> unknown_;
  std::set<std::string, std::less<>> awaited_;
  std::chrono::steady_clock::time_point forget_unknown_at_;
};

}  // namespace ep::schemas

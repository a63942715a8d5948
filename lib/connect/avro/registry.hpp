// A client of Confluent's schema registry protocol, which Apicurio, Karapace and Redpanda speak too.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connect/avro/framing.hpp"
#include "connect/avro/schema.hpp"
#include "connect/http/client.hpp"
#include "core/base/hash.hpp"

namespace ep::avro {

class Registry {
 public:
  struct Entry {
    std::string type;              // "AVRO", "JSON" or "PROTOBUF".
    std::optional<Schema> schema;  // For Avro.
  };

  // Throws UsageError.
  explicit Registry(const http::Options& options);

  // Asks once for each id. The result dies at the next call. Throws RecordError only if the registry itself
  // says that it has no such schema; any other trouble is no fault of the message, and throws Failure.
  const Entry& find(SchemaId id);

 private:
  struct References {
    std::set<std::string> seen;
    std::vector<std::string> schemas;
  };

  std::optional<Entry> fetch(SchemaId id);
  std::optional<Entry> fetch_from_apicurio(std::string_view server, SchemaId id);
  void collect_references(std::string_view answer, References& references);
  // Nothing if the registry answers that there is no such thing.
  std::optional<std::string> get(const std::string& url);
  bool says_not_found(long status, std::string_view body);
  std::string schema_in(std::string_view answer) const;
  [[noreturn]] void fail(std::string_view problem) const;

  http::Client http_;
  std::string base_;  // The URL without credentials or a final slash.
  bool base_is_right_ = false;
  std::string name_;  // Of the id that is being looked for: its kind, then its bytes.
  TextMap<Entry> entries_;
  // Forgotten now and then, since a replica of the registry may only have been behind.
  std::set<std::string, std::less<>> unknown_;
  std::chrono::steady_clock::time_point forget_unknown_at_;
};

}  // namespace ep::avro

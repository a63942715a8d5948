// Turns the keys of messages into text. A binary key, such as a big-endian number, can look as if it named a
// schema, so here an id that leads nowhere is no error.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "connect/schemas/body_reader.hpp"

namespace ep::schemas {

class KeyDecoder {
 public:
  // `registry` may be null.
  KeyDecoder(Registry* registry, json::Limits limits) : registry_(registry), reader_(limits) {}

  // See PayloadDecoder::decode_key().
  std::string_view decode(const Encoded& key);

 private:
  std::optional<std::string_view> registered(const Encoded& key);
  const Registry::Entry* guess_schema(const Encoded& key, SchemaId id);

  Registry* registry_;
  BodyReader reader_;
  Buffer text_;
  // For each topic, the ids that have led nowhere.
  TextMap<std::set<std::string, std::less<>>> false_ids_;
};

}  // namespace ep::schemas

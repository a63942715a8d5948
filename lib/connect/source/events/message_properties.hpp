// Makes properties of what a message has besides its payload: --key-as, --header-as and their like.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/message.hpp"
#include "connect/schemas/payload.hpp"
#include "connect/source/events/message_envelope.hpp"
#include "connect/source/options.hpp"
#include "core/json/edit.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::source {

// The time in kEventTimeHeader, or else the message's timestamp.
std::optional<EventTime> message_time(const formats::Message& message);

// The JSON text of a message that has a payload, and the text of the key of one that has a key. See
// PayloadDecoder for what they throw, and when the results die.
std::string_view decode_payload(schemas::PayloadDecoder& decoder, const formats::Message& message);
std::string_view decode_key(schemas::PayloadDecoder& decoder, const formats::Message& message);

class MessageProperties {
 public:
  // Throws UsageError.
  MessageProperties(const EventOptions& options, schemas::PayloadDecoder& decoder);

  bool empty() const { return properties_.empty(); }
  const std::vector<json::Path>& paths() const { return paths_; }

  // Each result dies at the next call of the same function.
  std::string_view add_to(std::string_view object, const formats::Message& message);
  // Adds `event_time`, the default of --time-as, unless the payload has a property of that name.
  std::string_view add_default_time(std::string_view object, EventTime time);

 private:
  enum class Part { kTimestamp, kKey, kHeader, kMeta, kType };

  struct Property {
    Part part;
    std::string header;
    Buffer value;
  };

  void append_value(Property& property, const formats::Message& message);
  std::string_view type_name_of(const formats::Message& message) const;
  void append_meta(Buffer& out, const formats::Message& message);
  void append_time(Buffer& out, std::optional<EventTime> time);

  schemas::PayloadDecoder& decoder_;
  std::vector<Property> properties_;
  std::vector<json::Path> paths_;
  std::optional<json::Editor> editor_;
  std::vector<std::string_view> values_;
  calendar::Rfc3339Writer times_;
  Buffer with_time_;
};

}  // namespace ep::source

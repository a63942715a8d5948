// Detection looks at each message on its own, so a topic may change its format or its schema midway.
#include "connect/schemas/payload.hpp"

#include <fmt/format.h>

#include "connect/avro/fingerprint.hpp"
#include "connect/schemas/key_decoder.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/validate.hpp"

namespace ep::schemas {
namespace {

// An Avro string starts with its length, which can look like white space. No length looks like a brace.
bool is_json_object(std::string_view bytes) { return bytes.starts_with('{') && !json::validate(bytes); }

}  // namespace

class PayloadDecoder::State {
 public:
  explicit State(const PayloadOptions& options)
      : format_(options.format),
        protobuf_(options.protobuf_schema),
        registry_(options.registry ? std::make_unique<Registry>(*options.registry, options.compile_protobuf)
                                   : nullptr),
        reader_(options.limits),
        trial_reader_(options.limits),
        keys_(registry_.get(), options.limits) {
    try {
      if (options.avro_schema) avro_.emplace(*options.avro_schema);
    } catch (const avro::SchemaError& error) {
      throw UsageError{fmt::format("--schema: invalid Avro schema: {}", error.what())};
    }
    if (avro_) fingerprint_ = avro::fingerprint(*avro_);
  }

  std::string_view decode(const Encoded& payload) {
    const std::optional<Frame> frame = payload.frame();
    if (format_ == PayloadFormat::kJson) {
      return frame ? found("json-registry", frame->body) : found("json", payload.bytes);
    }
    if (format_ == PayloadFormat::kDetect && !frame && payload.bytes.starts_with('{') &&
        (!avro_ || is_json_object(payload.bytes))) {
      return found("json", payload.bytes);
    }
    if (format_ == PayloadFormat::kDetect) return detect(payload, frame);
    payload.check_intact();
    if (format_ == PayloadFormat::kSchema) return by_schema(payload, frame);
    if (!frame) {
      throw RecordError{"the message names no schema: it has neither the registry's prefix nor its header"};
    }
    return registry_ ? by_registry(payload, *frame)
                     : found("avro-registry", reader_.avro(*avro_, frame->body));
  }

  KeyDecoder& keys() { return keys_; }
  std::string_view format_name() const { return format_name_; }
  std::string_view type_name() const { return format_name_.starts_with("json") ? "" : reader_.type_name(); }

  void become_replica() { is_replica_ = true; }
  void save(StateWriter& out) const { out.text(id_of_avro_); }
  void restore(StateReader& in) { id_of_avro_ = in.version() > 1 ? in.text() : ""; }

 private:
  std::string_view found(std::string_view format_name, std::string_view text) {
    format_name_ = format_name;
    return text;
  }

  std::string_view detect(const Encoded& payload, const std::optional<Frame>& frame) {
    const bool has_schema = avro_ || protobuf_;
    // An Avro record that ends in a string of JSON can look like framed JSON.
    if (frame && is_json_object(frame->body) && (payload.header || !fits_avro_schema(payload.bytes)))
      return found("json-registry", frame->body);
    if (!has_schema && !frame && utf8::is_text(payload.bytes)) return found("json", payload.bytes);
    // JSON may start with white space, but so may Avro and Protobuf, and the schema has the first say.
    const std::string_view trimmed = trim(frame ? frame->body : payload.bytes);
    try {
      payload.check_intact();
      if (has_schema) return by_schema(payload, frame);
      if (frame && registry_) return by_registry(payload, *frame);
    } catch (const RecordError&) {
      if (!is_json_object(trimmed) || (frame && registry_)) throw;
      return found(frame ? "json-registry" : "json", trimmed);
    }
    if (frame && (frame->id.is_likely() || payload.header)) {
      ask_for(fmt::format("the message is framed for a schema registry (schema {}): give --registry URL",
                          frame->id.text()));
    }
    if (split_single_object(payload.bytes))
      ask_for("the message is an Avro single object: give --schema FILE");
    throw RecordError{"the message is binary, not JSON; if it is Avro or Protobuf, give --schema FILE"};
  }

  // One odd message must not end a run that has been reading others.
  [[noreturn]] void ask_for(const std::string& advice) const {
    if (format_name_.empty()) throw UsageError{advice};
    throw NeedsOption{advice};
  }

  std::string_view by_schema(const Encoded& payload, const std::optional<Frame>& frame) {
    if (avro_) return by_avro_schema(payload, frame);
    // Protobuf has no field 0, so it never starts like a prefix.
    if (frame && registry_) return by_registry(payload, *frame);
    try {
      return found(frame ? "protobuf-registry" : "protobuf", reader_.protobuf(*protobuf_, payload, frame));
    } catch (const UsageError& error) {
      ask_for(error.what());
    }
  }

  std::string_view by_avro_schema(const Encoded& payload, const std::optional<Frame>& frame) {
    if (payload.header && registry_) return by_registry(payload, *frame);
    const std::optional<SingleObject> object = split_single_object(payload.bytes);
    const bool is_ours = object && object->fingerprint == fingerprint_;
    std::string_view plain;
    try {
      plain = reader_.avro(*avro_, is_ours ? object->body : payload.bytes);
    } catch (const RecordError& error) {
      if (object && !is_ours) {
        throw RecordError{
            fmt::format("the message was written with another schema: its fingerprint is {:016x}, "
                        "and that of --schema is {:016x}",
                        object->fingerprint, fingerprint_)};
      }
      if (!frame || !frame->id.is_likely()) throw;
      return registry_ ? by_registry(payload, *frame) : behind_prefix(*frame, error);
    }
    if (payload.header) check_is_only_id(frame->id);
    // A prefix can pass for four empty fields and the length of a fifth.
    if (format_ == PayloadFormat::kDetect && frame && !payload.header && frame->id.is_small() &&
        (registry_ ? fits_registered_schema(payload, *frame) : fits_avro_schema(frame->body))) {
      ask_for(
          "the message fits its schema both with and without a registry's prefix: "
          "give --format avro-registry or --format avro");
    }
    return found("avro", plain);
  }

  // If that fails too, the message more probably has no prefix.
  std::string_view behind_prefix(const Frame& frame, const RecordError& as_plain) {
    std::string_view text;
    try {
      text = reader_.avro(*avro_, frame.body);
    } catch (const RecordError&) {
      throw RecordError{as_plain.what()};
    }
    check_is_only_id(frame.id);
    return found("avro-registry", text);
  }

  // Avro has no tags, so another version of a schema can fit and still give other values.
  void check_is_only_id(SchemaId id) {
    const std::string text = id.text();
    if (id_of_avro_.empty() && !is_replica_) id_of_avro_ = text;
    if (text == id_of_avro_) return;
    throw NeedsOption{
        fmt::format("the messages name the schemas {} and {}, and --schema can be only one: give --registry "
                    "URL, or --format avro-registry if they have the same fields in the same order",
                    id_of_avro_, text)};
  }

  bool fits_registered_schema(const Encoded& payload, const Frame& frame) {
    try {
      return !trial_reader_.registered(registry_->find(frame.id, payload), payload, frame).empty();
    } catch (const RecordError&) {
      return false;
    }
  }

  bool fits_avro_schema(std::string_view bytes) {
    try {
      return avro_ && !trial_reader_.avro(*avro_, bytes).empty();
    } catch (const RecordError&) {
      return false;
    }
  }

  std::string_view by_registry(const Encoded& payload, const Frame& frame) {
    const Registry::Entry& entry = registry_->await(frame.id, payload);
    const std::string_view text = reader_.registered(entry, payload, frame);
    if (entry.protobuf) return found("protobuf-registry", text);
    return found(entry.avro ? "avro-registry" : "json-registry", text);
  }

  PayloadFormat format_;
  std::optional<avro::Schema> avro_;
  std::uint64_t fingerprint_ = 0;
  std::string id_of_avro_;
  bool is_replica_ = false;
  std::shared_ptr<const ProtobufSchema> protobuf_;
  std::unique_ptr<Registry> registry_;
  BodyReader reader_;
  BodyReader trial_reader_;  // It leaves the other's result alone.
  KeyDecoder keys_;
  std::string_view format_name_;
};

PayloadDecoder::PayloadDecoder(const PayloadOptions& options) : state_(std::make_unique<State>(options)) {}
PayloadDecoder::~PayloadDecoder() = default;

std::string_view PayloadDecoder::decode(const Encoded& payload) { return state_->decode(payload); }
std::string_view PayloadDecoder::decode_key(const Encoded& key) { return state_->keys().decode(key); }
std::string_view PayloadDecoder::format_name() const { return state_->format_name(); }
std::string_view PayloadDecoder::type_name() const { return state_->type_name(); }
void PayloadDecoder::become_replica() { state_->become_replica(); }
void PayloadDecoder::save(StateWriter& out) const { state_->save(out); }
void PayloadDecoder::restore(StateReader& in) { state_->restore(in); }

}  // namespace ep::schemas

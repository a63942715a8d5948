// Detection looks at each message on its own, so a topic may change its format or its schema midway, and a
// resumed run decides as the first one did.
#include "connect/avro/payload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connect/avro/fingerprint.hpp"
#include "connect/avro/registry.hpp"
#include "connect/avro/transcode.hpp"
#include "core/base/base64.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::avro {
namespace {

// An Avro string starts with its length, which can look like white space. No length looks like a brace.
bool is_json_object(std::string_view bytes) { return bytes.starts_with('{') && !json::validate(bytes); }

// What a header says goes before a prefix.
std::optional<Frame> frame_of(const Encoded& encoded) {
  return encoded.schema ? Frame{*encoded.schema, encoded.bytes} : split_prefix(encoded.bytes);
}

// A dump that has kept any byte that is not UTF-8 has kept them all.
void check_intact(const Encoded& encoded, std::string_view what) {
  constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";
  if (encoded.is_exact) return;
  const auto is_replaced = [&](std::string_view bytes) {
    return bytes.find(kReplacementCharacter) != std::string_view::npos && utf8::is_valid(bytes);
  };
  if (is_replaced(encoded.bytes) || (encoded.schema && is_replaced(encoded.schema->bytes))) {
    throw RecordError{
        fmt::format("the dump has replaced bytes of the {} with U+FFFD, as rpk and kaf do; read the "
                    "topic itself, or dump it with kcat -J",
                    what)};
  }
}

// Registries count from 1 or from 100,000, so a huge id is more probably some other binary data.
bool has_likely_id(const Frame& frame) { return frame.id.bytes.front() == 0; }

std::string_view read_registered(const Registry::Entry& entry, const Frame& frame, Transcoder& transcoder) {
  if (entry.type == "JSON") return frame.body;
  if (!entry.schema) {
    throw RecordError{fmt::format("schema {} is {}, and only Avro and JSON are supported", frame.id.text(),
                                  excerpt(entry.type))};
  }
  try {
    // Serialisers send a lone `bytes` value without its length.
    if (entry.schema->root().type == Type::kBytes) {
      return transcoder.unframed(entry.schema->root(), frame.body);
    }
    return transcoder.whole(*entry.schema, frame.body);
  } catch (const RecordError& error) {
    throw RecordError{fmt::format("invalid Avro for schema {}: {}", frame.id.text(), error.what())};
  }
}

}  // namespace

bool is_text(std::string_view bytes) {
  const auto is_control = [](unsigned char c) {
    return c < ' ' ? c != '\t' && c != '\n' && c != '\r' : c == 0x7F;
  };
  return std::ranges::none_of(bytes, is_control) && utf8::is_valid(bytes);
}

class PayloadDecoder::State {
 public:
  explicit State(const PayloadOptions& options)
      : format_(options.format), payloads_(options.limits), keys_(options.limits) {
    if (format_ == PayloadFormat::kAvro && !options.schema) {
      throw UsageError{"--format avro needs --schema FILE"};
    }
    if (format_ == PayloadFormat::kAvroRegistry && !options.registry) {
      throw UsageError{"--format avro-registry needs --registry URL"};
    }
    if (options.registry) registry_.emplace(*options.registry);
    try {
      if (options.schema) schema_.emplace(*options.schema);
    } catch (const SchemaError& error) {
      throw UsageError{fmt::format("--schema: invalid Avro schema: {}", error.what())};
    }
    if (schema_) fingerprint_ = fingerprint(*schema_);
  }

  std::string_view decode(const Encoded& payload) {
    const std::optional<Frame> frame = frame_of(payload);
    if (format_ == PayloadFormat::kJson) {
      return frame ? found("json-registry", frame->body) : found("json", payload.bytes);
    }
    if (format_ == PayloadFormat::kDetect && !frame && payload.bytes.starts_with('{') &&
        (!schema_ || is_json_object(payload.bytes))) {
      return found("json", payload.bytes);
    }
    if (format_ == PayloadFormat::kDetect) return detect(payload, frame);
    check_intact(payload, "message");
    if (format_ == PayloadFormat::kAvro) return by_schema(payload.bytes, frame);
    if (!frame) {
      throw RecordError{"the message names no schema: it has neither the registry's prefix nor its header"};
    }
    return by_registry(*frame);
  }

  std::string_view decode_key(const Encoded& key) {
    check_intact(key, "key");
    if (const std::optional<std::string_view> text = registered_key(key)) {
      return json::kind_of(*text) == json::Kind::kString ? json::unquote(*text, key_text_) : *text;
    }
    if (is_text(key.bytes)) return key.bytes;
    key_text_.clear();
    base64::encode(key_text_, key.bytes);
    return key_text_.view();
  }

  std::string_view format_name() const { return format_name_; }

 private:
  std::string_view found(std::string_view format_name, std::string_view text) {
    format_name_ = format_name;
    return text;
  }

  std::string_view detect(const Encoded& payload, const std::optional<Frame>& frame) {
    if (frame && is_json_object(frame->body)) return found("json-registry", frame->body);
    if (!schema_ && !frame && is_text(payload.bytes)) return found("json", payload.bytes);
    // JSON may start with white space, but so may Avro, and the schema has the first say.
    const std::string_view trimmed = trim(frame ? frame->body : payload.bytes);
    try {
      check_intact(payload, "message");
      if (schema_) return by_schema(payload.bytes, frame);
      if (frame && registry_) return by_registry(*frame);
    } catch (const RecordError&) {
      if (!is_json_object(trimmed) || (frame && registry_)) throw;
      return found(frame ? "json-registry" : "json", trimmed);
    }
    if (frame && (has_likely_id(*frame) || payload.schema)) {
      ask_for(fmt::format("the message is framed for a schema registry (schema {}): give --registry URL",
                          frame->id.text()));
    }
    if (split_single_object(payload.bytes))
      ask_for("the message is an Avro single object: give --schema FILE");
    throw RecordError{"the message is binary, not JSON; if it is Avro, give --schema FILE"};
  }

  // One odd message must not end a run that has been reading others.
  [[noreturn]] void ask_for(const std::string& advice) const {
    if (format_name_.empty()) throw UsageError{advice};
    throw RecordError{advice};
  }

  std::string_view by_schema(std::string_view payload, const std::optional<Frame>& frame) {
    const std::optional<SingleObject> object = split_single_object(payload);
    const bool is_ours = object && object->fingerprint == fingerprint_;
    // Plain Avro may start like any prefix, so a prefix is believed only if the whole does not fit.
    std::string problem;
    try {
      return found("avro", payloads_.whole(*schema_, is_ours ? object->body : payload));
    } catch (const RecordError& error) {
      problem = fmt::format("invalid Avro for --schema: {}", error.what());
    }
    if (object && !is_ours) {
      throw RecordError{
          fmt::format("the message was written with another schema: its fingerprint is {:016x}, "
                      "and that of --schema is {:016x}",
                      object->fingerprint, fingerprint_)};
    }
    if (!frame || !has_likely_id(*frame)) throw RecordError{problem};
    if (registry_) return by_registry(*frame);
    try {
      return found("avro-registry", payloads_.whole(*schema_, frame->body));
    } catch (const RecordError&) {
      throw RecordError{problem};
    }
  }

  std::string_view by_registry(const Frame& frame) {
    const Registry::Entry& entry = registry_->find(frame.id);
    return found(entry.schema ? "avro-registry" : "json-registry", read_registered(entry, frame, payloads_));
  }

  // A binary key, such as a big-endian number, can look framed. So one that does not decode is no error, and
  // keys stop costing requests once many different ids have led nowhere and none has been of use.
  std::optional<std::string_view> registered_key(const Encoded& key) {
    constexpr std::size_t kMaxFalseIds = 16;
    const std::optional<Frame> frame = frame_of(key);
    if (!registry_ || !frame || frame->body.empty()) return std::nullopt;
    if (!key.schema && !has_framed_keys_ && false_key_ids_.size() >= kMaxFalseIds) return std::nullopt;
    try {
      const std::string_view text = trim(read_registered(registry_->find(frame->id), *frame, keys_));
      if (json::validate(text)) throw RecordError{"the key is not JSON"};
      has_framed_keys_ = true;
      return text;
    } catch (const RecordError&) {
      if (false_key_ids_.size() < kMaxFalseIds) false_key_ids_.emplace(frame->id.bytes);
      return std::nullopt;
    }
  }

  PayloadFormat format_;
  std::optional<Schema> schema_;
  std::uint64_t fingerprint_ = 0;
  std::optional<Registry> registry_;
  Transcoder payloads_;
  Transcoder keys_;
  Buffer key_text_;
  bool has_framed_keys_ = false;
  std::set<std::string> false_key_ids_;
  std::string_view format_name_;
};

PayloadDecoder::PayloadDecoder(const PayloadOptions& options) : state_(std::make_unique<State>(options)) {}
PayloadDecoder::~PayloadDecoder() = default;

std::string_view PayloadDecoder::decode(const Encoded& payload) { return state_->decode(payload); }
std::string_view PayloadDecoder::decode_key(const Encoded& key) { return state_->decode_key(key); }
std::string_view PayloadDecoder::format_name() const { return state_->format_name(); }

}  // namespace ep::avro

// Detection looks at each message on its own, so a topic may change its format or its schema midway, and a
// resumed run decides as the first one did.
#include "connect/avro/payload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/avro/registry.hpp"
#include "connect/avro/transcode.hpp"
#include "core/base/base64.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::avro {
namespace {

bool is_json_object(std::string_view bytes) { return trim(bytes).starts_with('{') && !json::validate(bytes); }

bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes,
                              [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c); }) &&
         utf8::is_valid(bytes);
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
  }

  std::string_view decode(std::string_view payload, std::optional<std::string_view> header) {
    const std::optional<Frame> frame = find_frame(payload, header);
    switch (format_) {
      case PayloadFormat::kJson: return frame ? found("json-registry", frame->body) : found("json", payload);
      case PayloadFormat::kAvro: return by_schema(payload, frame);
      case PayloadFormat::kAvroRegistry:
        if (!frame) {
          throw RecordError{
              "the message names no schema: it has neither the registry's prefix nor its header"};
        }
        return by_registry(*frame);
      case PayloadFormat::kDetect: break;
    }
    return detect(payload, frame);
  }

  std::string_view decode_key(std::string_view key, std::optional<std::string_view> header) {
    if (const std::optional<std::string_view> text = registered_key(key, header)) {
      return json::kind_of(*text) == json::Kind::kString ? json::unquote(*text, key_text_) : *text;
    }
    if (utf8::is_valid(key)) return key;
    key_text_.clear();
    base64::encode(key_text_, key);
    return key_text_.view();
  }

  std::string_view format_name() const { return format_name_; }

 private:
  std::string_view found(std::string_view format_name, std::string_view text) {
    format_name_ = format_name;
    return text;
  }

  std::string_view detect(std::string_view payload, const std::optional<Frame>& frame) {
    if (!frame && (schema_ ? is_json_object(payload) : payload.starts_with('{'))) {
      return found("json", payload);
    }
    if (frame && is_json_object(frame->body)) return found("json-registry", frame->body);
    if (schema_) return by_schema(payload, frame);
    if (frame && registry_) return by_registry(*frame);
    if (frame && (has_likely_id(*frame) || frame->body.size() == payload.size())) {
      const std::string advice = fmt::format(
          "the message is framed for a schema registry (schema {}): give --registry URL", frame->id.text());
      // One odd message must not end a run that has been reading others.
      if (format_name_.empty()) throw UsageError{advice};
      throw RecordError{advice};
    }
    if (!is_text(payload)) {
      throw RecordError{"the message is binary, not JSON; if it is Avro, give --schema FILE"};
    }
    return found("json", payload);
  }

  // Plain Avro often starts with a zero byte too, so a prefix is believed only if the whole does not fit.
  std::string_view by_schema(std::string_view payload, const std::optional<Frame>& frame) {
    std::string problem;
    try {
      return found("avro", payloads_.whole(*schema_, payload));
    } catch (const RecordError& error) {
      problem = fmt::format("invalid Avro for --schema: {}", error.what());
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

  // A key that is a big-endian number looks framed, so one that does not decode is no error.
  std::optional<std::string_view> registered_key(std::string_view key,
                                                 std::optional<std::string_view> header) {
    const std::optional<Frame> frame = find_frame(key, header);
    if (!registry_ || !frame || frame->body.empty()) return std::nullopt;
    try {
      const std::string_view text = trim(read_registered(registry_->find(frame->id), *frame, keys_));
      return json::validate(text) ? std::nullopt : std::optional{text};
    } catch (const RecordError&) {
      return std::nullopt;
    }
  }

  PayloadFormat format_;
  std::optional<Schema> schema_;
  std::optional<Registry> registry_;
  Transcoder payloads_;
  Transcoder keys_;
  Buffer key_text_;
  std::string_view format_name_;
};

PayloadDecoder::PayloadDecoder(const PayloadOptions& options) : state_(std::make_unique<State>(options)) {}
PayloadDecoder::~PayloadDecoder() = default;

std::string_view PayloadDecoder::decode(std::string_view payload,
                                        std::optional<std::string_view> schema_header) {
  return state_->decode(payload, schema_header);
}

std::string_view PayloadDecoder::decode_key(std::string_view key,
                                            std::optional<std::string_view> schema_header) {
  return state_->decode_key(key, schema_header);
}

std::string_view PayloadDecoder::format_name() const { return state_->format_name(); }

}  // namespace ep::avro

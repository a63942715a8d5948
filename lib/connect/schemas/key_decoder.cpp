#include "connect/schemas/key_decoder.hpp"

#include "core/base/base64.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"

namespace ep::schemas {

std::string_view KeyDecoder::decode(const Encoded& key) {
  key.check_intact();
  if (const std::optional<std::string_view> text = registered(key)) {
    return json::kind_of(*text) == json::Kind::kString ? json::unquote(*text, text_) : *text;
  }
  if (utf8::is_text(key.bytes)) return key.bytes;
  text_.clear();
  base64::encode(text_, key.bytes);
  return text_.view();
}

std::optional<std::string_view> KeyDecoder::registered(const Encoded& key) {
  const std::optional<Frame> frame = key.frame();
  if (registry_ == nullptr || !frame || frame->body.empty()) return std::nullopt;
  const bool may_be_number = key.bytes.size() == sizeof(std::int64_t);
  const bool is_framed =
      key.header || (frame->id.kind == SchemaId::Kind::kId && frame->id.is_small() && !may_be_number);
  try {
    const Registry::Entry* entry =
        is_framed ? &registry_->await(frame->id, key) : guess_schema(key, frame->id);
    if (entry == nullptr) return std::nullopt;
    const std::string_view text = trim(reader_.registered(*entry, key, *frame));
    return json::validate(text) ? std::nullopt : std::optional{text};
  } catch (const RecordError&) {
    return std::nullopt;
  }
}

// A topic's keys stop costing requests once many different ids have led nowhere.
const Registry::Entry* KeyDecoder::guess_schema(const Encoded& key, SchemaId id) {
  constexpr std::size_t kMaxFalseIds = 1000;
  if (id.kind == SchemaId::Kind::kId && !id.is_likely()) return nullptr;
  if (const Registry::Entry* known = registry_->find_known(id, key)) return known;
  auto& false_ids = false_ids_[std::string{key.topic}];
  if (false_ids.size() >= kMaxFalseIds || false_ids.contains(id.bytes)) return nullptr;
  try {
    return &registry_->find(id, key);
  } catch (const RecordError&) {
    false_ids.emplace(id.bytes);
  } catch (const UnusableSchema&) {
    false_ids.emplace(id.bytes);
  }
  return nullptr;
}

}  // namespace ep::schemas

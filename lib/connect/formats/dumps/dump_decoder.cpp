#include "connect/formats/dumps/dump_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connect/formats/logs/cursor.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::formats {
namespace {

using json::Kind;

constexpr std::string_view kReplacement = "\uFFFD";

std::string_view either_member(std::string_view raw, std::string_view name, std::string_view other_name) {
  const std::string_view value = json::find_member(raw, name);
  return value.empty() ? json::find_member(raw, other_name) : value;
}

}  // namespace

void DumpDecoder::decode(const DumpFormat& format, std::string_view record, Message& message) {
  adopt(format);
  projection_.scan(json::kind_of(record) == Kind::kObject ? record : "{}", fields_);
  read_position(message);
  read_content(message);
}

bool DumpDecoder::decode_if_valid(const DumpFormat& format, std::string_view record, std::size_t max_depth,
                                  Message& message) {
  adopt(format);
  if (projection_.validate_and_scan(record, fields_, max_depth)) return false;
  read_position(message);
  if (!skips_payloads_) read_content(message);
  return true;
}

void DumpDecoder::adopt(const DumpFormat& format) {
  if (std::exchange(format_, &format) == &format) return;
  projection_ = {};
  const std::array<std::string_view, kParts> names{format.topic,     format.partition, format.offset,
                                                   format.timestamp, format.key,       format.payload,
                                                   format.headers,   format.error};
  std::ranges::transform(names, slots_.begin(), [this](std::string_view name) {
    return name.empty() ? 0 : projection_.add({std::string{name}});
  });
}

void DumpDecoder::read_position(Message& message) {
  buffers_used_ = 0;
  message.partition = parse_integer(raw_of(kPartition));
  message.offset = parse_integer(raw_of(kOffset));
  if (!message.partition || !message.offset) {
    throw RecordError{fmt::format("the record lacks the partition and offset of a {} dump", format_->name)};
  }
  message.topic = bytes_of(raw_of(kTopic), Encoding::kText).value_or("");
}

void DumpDecoder::read_content(Message& message) {
  const DumpFormat& format = *format_;
  if (const std::string_view error = raw_of(kError); !json::is_null_or_missing(error)) {
    throw RecordError{fmt::format("{} could not decode the payload: {}", format.name, excerpt(error))};
  }
  const std::string_view payload = raw_of(kPayload);
  message.timestamp = time_of(raw_of(kTimestamp));
  may_be_lossy_ = false;
  message.key = bytes_of(raw_of(kKey), format.key_encoding);
  message.payload = bytes_of(payload, format.payload_encoding);
  message.exact_bytes = !may_be_lossy_;
  const bool wrapped = format.payload_encoding == Encoding::kWrapped;
  message.decoded = json::kind_of(wrapped ? json::find_member(payload, "payload") : payload) == Kind::kObject;
  message.one_line = false;
  read_headers(format, raw_of(kHeaders));
  message.headers = headers_;
}

DumpDecoder::Bytes DumpDecoder::bytes_of(std::string_view raw, Encoding encoding) {
  if (json::is_null_or_missing(raw)) return std::nullopt;
  switch (encoding) {
    case Encoding::kText: break;
    case Encoding::kTextOrNull:
      if (raw == R"("")") return std::nullopt;
      break;
    case Encoding::kBase64:
      if (json::kind_of(raw) != Kind::kString) break;
      if (const Bytes bytes = from_base64(text_of(raw))) return bytes;
      throw RecordError{fmt::format("{} is not base64", excerpt(raw))};
    case Encoding::kTextOrBase64: {
      const std::string_view text = text_of(raw);
      const Bytes bytes = from_base64(text);
      return bytes && (!utf8::is_valid(*bytes) || bytes->starts_with('\0')) ? bytes : text;
    }
    case Encoding::kWrapped: return unwrap(raw);
    case Encoding::kQuotedWrapped: {
      const Bytes text = unwrap(raw);
      return text ? Bytes{without_quotes(*text)} : text;
    }
    case Encoding::kByteArray:
      if (json::kind_of(raw) == Kind::kArray) return from_byte_array(raw);
  }
  return text_of(raw);
}

DumpDecoder::Bytes DumpDecoder::unwrap(std::string_view raw) {
  if (json::kind_of(raw) != Kind::kObject) return text_of(raw);
  const std::string_view encoding = without_quotes(json::find_member(raw, "encoding"));
  if (json::find_member(raw, "isPayloadNull") == "true" || encoding == "null") return std::nullopt;
  // The raw bytes keep long numbers, which the Console turns into strings. But what it has decoded with a
  // schema is better left so.
  const std::string_view original = json::find_member(raw, "rawPayload");
  const bool needs_no_schema = encoding == "json" || encoding == "text" || encoding == "binary";
  if (json::kind_of(original) == Kind::kString && original != R"("")" && needs_no_schema) {
    return bytes_of(original, Encoding::kBase64);
  }
  return bytes_of(json::find_member(raw, "payload"),
                  encoding == "binary" ? Encoding::kTextOrBase64 : Encoding::kText);
}

std::string_view DumpDecoder::text_of(std::string_view raw) {
  if (json::kind_of(raw) == Kind::kString) {
    const std::string_view text = json::unquote(raw, fresh_buffer());
    may_be_lossy_ = may_be_lossy_ || text.find(kReplacement) != std::string_view::npos;
    return text;
  }
  if (raw.find('\n') == std::string_view::npos) return raw;
  Buffer& compact = fresh_buffer();
  json::append_compact(compact, raw);
  return compact.view();
}

DumpDecoder::Bytes DumpDecoder::from_base64(std::string_view text) {
  Buffer& bytes = fresh_buffer();
  return base64::decode(bytes, text) ? Bytes{bytes.view()} : std::nullopt;
}

std::string_view DumpDecoder::from_byte_array(std::string_view raw) {
  Buffer& bytes = fresh_buffer();
  for (const std::string_view element : json::Elements{raw}) {
    const std::optional<std::int64_t> byte = parse_integer(element);
    if (!byte || *byte < -128 || *byte > 255) {
      throw RecordError{fmt::format("{} is not a byte", excerpt(element))};
    }
    bytes.push_back(static_cast<char>(*byte));
  }
  return bytes.view();
}

std::optional<EventTime> DumpDecoder::time_of(std::string_view raw) {
  if (json::kind_of(raw) != Kind::kString) return kafka_timestamp(parse_integer(raw));
  // Go writes a missing timestamp as the year 1.
  const EventTime time = times_.read(text_of(raw));
  return time < EventTime{} ? std::nullopt : std::optional{time};
}

void DumpDecoder::read_headers(const DumpFormat& format, std::string_view raw) {
  headers_.clear();
  const auto add = [&](std::string_view name, std::string_view value) {
    headers_.push_back(
        {bytes_of(name, format.header_name_encoding).value_or(""), bytes_of(value, format.header_encoding)});
  };
  const auto add_members = [&](std::string_view object) {
    if (json::kind_of(object) != Kind::kObject) return;
    for (const json::Member& member : json::Members{object}) add(member.key, member.value);
  };
  if (format.header_layout == HeaderLayout::kObject) add_members(raw);
  if (json::kind_of(raw) != Kind::kArray) return;

  std::string_view name;
  for (const std::string_view item : json::Elements{raw}) {
    if (format.header_layout == HeaderLayout::kPairs) {
      add(either_member(item, "key", "Key"), either_member(item, "value", "Value"));
    } else if (format.header_layout == HeaderLayout::kObjects) {
      add_members(item);
    } else if (name.empty()) {
      name = item;
    } else {
      add(std::exchange(name, {}), item);
    }
  }
}

Buffer& DumpDecoder::fresh_buffer() {
  if (buffers_used_ == buffers_.size()) buffers_.emplace_back();
  Buffer& buffer = buffers_[buffers_used_++];
  buffer.clear();
  return buffer;
}

}  // namespace ep::formats

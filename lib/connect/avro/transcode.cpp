// Every value writes at least one byte, so the bound on the output also bounds the work.
#include "connect/avro/transcode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/base64.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::avro {
namespace {

// The walk is recursive, so --max-depth cannot raise its limit beyond what the stack holds.
constexpr std::size_t kDeepest = 4000;

}  // namespace

Transcoder::Transcoder(json::Limits limits)
    : limits_{limits.max_record, std::min(limits.max_depth, kDeepest)} {}

std::string_view Transcoder::next(const Schema& schema, std::string_view& bytes) {
  schema_ = &schema;
  type_name_ = {};
  in_ = Cursor{bytes};
  out_.clear();
  value(schema.root(), 0);
  check_limits(0);
  bytes = in_.rest();
  return out_.view();
}

std::string_view Transcoder::whole(const Schema& schema, std::string_view bytes) {
  const std::string_view text = next(schema, bytes);
  if (!bytes.empty()) throw RecordError{count_of(bytes.size(), "byte") + " left over after the value"};
  return text;
}

std::string_view Transcoder::unframed(const Node& node, std::string_view bytes) {
  out_.clear();
  binary(node, bytes);
  return out_.view();
}

void Transcoder::value(const Node& node, std::size_t depth) {
  switch (node.type) {
    case Type::kNull: return out_.append("null");
    case Type::kBoolean: return boolean();
    case Type::kInt:
    case Type::kLong: return integer(node);
    case Type::kFloat:
      return json::append_float(out_,
                                std::bit_cast<float>(static_cast<std::uint32_t>(little_endian(in_.take(4)))));
    case Type::kDouble: return json::append_double(out_, std::bit_cast<double>(little_endian(in_.take(8))));
    case Type::kBytes: return binary(node, in_.bytes());
    case Type::kFixed: return binary(node, in_.take(node.size));
    case Type::kString: return string();
    case Type::kEnum: return out_.append(node.labels[choice(node.labels.size(), "an enum has no symbol")]);
    case Type::kUnion:
      return value((*schema_)[node.children[choice(node.children.size(), "a union has no branch")]], depth);
    case Type::kRecord: return record(node, depth + 1);
    case Type::kArray:
    case Type::kMap: return collection(node, depth + 1);
  }
}

void Transcoder::record(const Node& node, std::size_t depth) {
  check_limits(depth);
  if (depth == 1) type_name_ = node.name;
  out_.push_back('{');
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    out_.append(node.labels[i]);
    value((*schema_)[node.children[i]], depth);
  }
  out_.push_back('}');
}

void Transcoder::collection(const Node& node, std::size_t depth) {
  const bool is_map = node.type == Type::kMap;
  const Node& item = (*schema_)[node.children.front()];
  out_.push_back(is_map ? '{' : '[');
  const std::size_t start = out_.size();
  check_limits(depth);
  while (const std::uint64_t count = in_.item_count()) {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (out_.size() > start) out_.push_back(',');
      if (is_map) {
        string();
        out_.push_back(':');
      }
      value(item, depth);
      check_limits(depth);
    }
  }
  out_.push_back(is_map ? '}' : ']');
}

void Transcoder::integer(const Node& node) {
  const std::int64_t number = in_.integer();
  if (node.type == Type::kInt && (number < INT32_MIN || number > INT32_MAX)) {
    throw RecordError{"an int has more than 32 bits"};
  }
  if (node.logical == Logical::kNone) {
    json::append_integer(out_, number);
  } else {
    temporals_.append(out_, node, number);
  }
}

void Transcoder::boolean() {
  const char byte = in_.take(1).front();
  if (byte != 0 && byte != 1) throw RecordError{"a boolean is neither 0 nor 1"};
  out_.append(byte == 1 ? "true" : "false");
}

void Transcoder::string() {
  const std::string_view text = in_.bytes();
  if (!utf8::is_valid(text)) throw RecordError{"a string is not UTF-8"};
  json::append_quoted(out_, text);
}

void Transcoder::binary(const Node& node, std::string_view bytes) {
  switch (node.logical) {
    case Logical::kDecimal: return append_decimal(out_, bytes, node.scale);
    case Logical::kBigDecimal: {
      Cursor parts{bytes};
      const std::string_view unscaled = parts.bytes();
      return append_decimal(out_, unscaled, parts.integer());
    }
    case Logical::kDuration: return append_duration(out_, bytes);
    default:
      out_.push_back('"');
      if (node.logical == Logical::kUuid) {
        append_uuid(out_, bytes);
      } else {
        base64::encode(out_, bytes);
      }
      out_.push_back('"');
  }
}

std::size_t Transcoder::choice(std::size_t count, std::string_view what) {
  const std::int64_t index = in_.integer();
  if (static_cast<std::uint64_t>(index) >= count) throw RecordError{fmt::format("{} {}", what, index)};
  return static_cast<std::size_t>(index);
}

void Transcoder::check_limits(std::size_t depth) const {
  if (depth > limits_.max_depth) [[unlikely]] {
    throw RecordError{fmt::format("nested more than {} levels deep (--max-depth)", limits_.max_depth)};
  }
  if (out_.size() > limits_.max_record) [[unlikely]] {
    throw RecordError{fmt::format("longer than {} as JSON (--max-record)", format_size(limits_.max_record))};
  }
}

}  // namespace ep::avro

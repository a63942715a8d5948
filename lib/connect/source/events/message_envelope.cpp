#include "connect/source/events/message_envelope.hpp"

#include <string>

#include "connect/schemas/framing.hpp"
#include "connect/schemas/payload.hpp"
#include "core/base/base64.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::source {
namespace {

void append_exact_bytes(Buffer& out, std::optional<std::string_view> bytes) {
  if (!bytes) return out.append("null");
  if (utf8::is_text(*bytes)) return json::append_quoted(out, *bytes);
  out.append(R"({"base64":")");
  base64::encode(out, *bytes);
  out.append("\"}");
}

// A sink writes the payload as JSON and stamps the message anew, so these headers would no longer be true.
bool describes_old_message(const formats::Header& header) {
  return header.name == kEventTimeHeader ||
         schemas::Encoded{}.read_header(header.name, header.value.value_or(""));
}

}  // namespace

std::string_view EnvelopeWriter::of_message(const Event& event, const formats::Message& message,
                                            bool has_added_time) {
  add_key_and_headers(message);
  if (!message.payload) members_.append(R"(,"tombstone":true)");
  if (has_added_time) members_.append(R"(,"added":"event_time")");
  return members_.empty() ? std::string_view{} : finish(event);
}

std::string_view EnvelopeWriter::of_saved(const Event& event, std::string_view saved_envelope) {
  if (saved_envelope.empty()) return {};
  members_.clear();
  for (const json::Member& member : json::Members{saved_envelope}) {
    if (member.is_named("time") || member.is_named("stream")) continue;
    members_.push_back(',');
    members_.append(member.text());
  }
  return members_.empty() ? std::string_view{} : finish(event);
}

Control EnvelopeWriter::tombstone(const Event& event, const formats::Message& message) {
  add_key_and_headers(message);
  const std::string_view envelope = finish(event);
  Control control{.unknown_inside = std::string{kTombstoneMember}};
  if (envelope != "{}") control.unknown_inside.append(",").append(envelope.substr(1, envelope.size() - 2));
  return control;
}

void EnvelopeWriter::add_key_and_headers(const formats::Message& message) {
  members_.clear();
  if (message.key) {
    members_.append(R"(,"key":)");
    append_exact_bytes(members_, message.key);
  }
  bool has_headers = false;
  for (const formats::Header& header : message.headers) {
    if (describes_old_message(header)) continue;
    members_.append(std::exchange(has_headers, true) ? ",[" : R"(,"headers":[[)");
    append_exact_bytes(members_, header.name);
    members_.push_back(',');
    append_exact_bytes(members_, header.value);
    members_.push_back(']');
  }
  if (has_headers) members_.push_back(']');
}

std::string_view EnvelopeWriter::finish(const Event& event) {
  envelope_.clear();
  writer_.append_envelope(envelope_, event, members_.view());
  return envelope_.view();
}

const EnvelopeReader::Contents& EnvelopeReader::read(std::string_view envelope) {
  decoded_.clear();
  contents_.key.reset();
  contents_.headers.clear();
  contents_.is_tombstone = contents_.has_added_time = false;
  if (envelope.empty()) return contents_;
  for (const json::Member& member : json::Members{envelope}) {
    if (member.is_named("key")) contents_.key = read_bytes(member.value);
    if (member.is_named("headers")) read_headers(member.value);
    if (member.is_named("tombstone")) contents_.is_tombstone = member.value == "true";
    if (member.is_named("added")) contents_.has_added_time = member.value == R"("event_time")";
  }
  return contents_;
}

void EnvelopeReader::read_headers(std::string_view raw) {
  const auto refuse = [&] {
    return RecordError{"_ep.headers must be an array of [name, value], but is " + excerpt(raw)};
  };
  if (json::kind_of(raw) == json::Kind::kNull) return;
  if (json::kind_of(raw) != json::Kind::kArray) throw refuse();
  for (const std::string_view pair : json::Elements{raw}) {
    if (json::kind_of(pair) != json::Kind::kArray) throw refuse();
    json::Walk walk{pair};
    std::string_view name;
    std::string_view value;
    if (!walk.next(name) || !walk.next(value)) throw refuse();
    contents_.headers.push_back({read_bytes(name).value_or(""), read_bytes(value)});
  }
}

std::optional<std::string_view> EnvelopeReader::read_bytes(std::string_view raw) {
  if (json::kind_of(raw) == json::Kind::kNull) return std::nullopt;
  if (json::kind_of(raw) == json::Kind::kString) {
    return json::has_backslash(raw) ? json::unquote(raw, decoded_.emplace_back())
                                    : raw.substr(1, raw.size() - 2);
  }
  const std::string_view text = json::find_member(raw, "base64");
  Buffer& bytes = decoded_.emplace_back();
  if (json::kind_of(text) != json::Kind::kString || !base64::decode(bytes, json::unquote(text))) {
    throw RecordError{R"(a key or header in _ep must be a string, null or {"base64":"..."}, but is )" +
                      excerpt(raw)};
  }
  return bytes.view();
}

}  // namespace ep::source

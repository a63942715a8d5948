#include <cstring>

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/stream/wire.hpp"

namespace ep {
namespace {

char* put(char* at, std::string_view text) {
  std::memcpy(at, text.data(), text.size());
  return at + text.size();
}

void append_names(Buffer& out, std::string_view key, const std::vector<std::string>& names) {
  json::append_key(out, key);
  out.push_back('[');
  for (const std::string& name : names) {
    if (out.back() != '[') out.push_back(',');
    json::append_quoted(out, name);
  }
  out.push_back(']');
}

void append_origin(Buffer& out, const CheckpointOrigin& origin) {
  out.append(R"(,"checkpoints":{"resumed":)");
  out.append(std::to_string(origin.resumed_from));
  if (origin.has_group) out.append(R"(,"group":true)");
  if (origin.is_automatic) out.append(R"(,"automatic":true)");
  if (origin.is_incremental) out.append(R"(,"incremental":true)");
  if (origin.starts_afresh) out.append(R"(,"afresh":true)");
  json::append_key(out, "upstream");
  json::append_quoted(out, origin.upstream);
  json::append_key(out, "fingerprint");
  json::append_quoted(out, origin.fingerprint);
  append_names(out, "participants", origin.participants);
  if (!origin.topics.empty()) append_names(out, "topics", origin.topics);
  out.push_back('}');
}

}  // namespace

void RecordWriter::append(Buffer& out, const Event& event) {
  if (event.time && event.stream.empty() && event.envelope.empty() && event.object[1] == '"') {
    append_timed(out, event);
  } else {
    append_any(out, event);
  }
}

// The fast path: what a source writes.
inline void RecordWriter::append_timed(Buffer& out, const Event& event) {
  constexpr std::string_view kAfterTime = R"("},)";
  const std::string_view members{event.object.data() + 1, event.object.size() - 1};
  char* const begin =
      out.room(kTimedOpening.size() + calendar::kLongestTimeSize + kAfterTime.size() + members.size() + 1);
  char* at = times_.write(put(begin, kTimedOpening), *event.time);
  at = put(put(at, kAfterTime), members);
  out.commit(static_cast<std::size_t>(put(at, "\n") - begin));
}

[[gnu::noinline]] void RecordWriter::append_any(Buffer& out, const Event& event) {
  if (!event.time && event.stream.empty() && event.envelope.empty()) {
    out.append(event.object);
    out.push_back('\n');
    return;
  }
  out.append(kRecordOpening);
  event.envelope.empty() ? append_envelope(out, event) : out.append(event.envelope);
  const std::string_view members = event.object.substr(1);
  if (members.front() == '"' || trim(members) != "}") out.push_back(',');
  out.append(members);
  out.push_back('\n');
}

void RecordWriter::append_envelope(Buffer& out, const Event& event, std::string_view members) {
  out.push_back('{');
  if (event.time) append_time(out, *event.time);
  if (!event.stream.empty()) {
    out.append(event.time ? R"(,"stream":)" : R"("stream":)");
    json::append_quoted(out, event.stream);
  }
  if (!members.empty()) out.append(members.substr(event.time || !event.stream.empty() ? 0 : 1));
  out.push_back('}');
}

void RecordWriter::append_time(Buffer& out, EventTime time) {
  out.append(R"("time":")");
  times_.append(out, time);
  out.push_back('"');
}

void RecordWriter::append(Buffer& out, const Control& control) {
  std::string_view unknown = control.unknown_inside;
  out.append(kRecordOpening);
  out.push_back('{');
  switch (control.kind) {
    case Control::Kind::kStart:
      out.append(R"("control":"start","version":)");
      json::append_integer(out, kStreamVersion);
      out.append(control.live ? R"(,"live":true)" : R"(,"live":false)");
      if (control.failed) out.append(R"(,"failed":true)");
      if (control.origin) append_origin(out, *control.origin);
      break;
    case Control::Kind::kWatermark:
    case Control::Kind::kIdle:
      out.append(control.kind == Control::Kind::kIdle ? R"("control":"idle",)" : R"("control":"watermark",)");
      append_time(out, control.time);
      if (control.lateness) out.append(R"(,"lateness":")" + format_duration(*control.lateness) + '"');
      break;
    case Control::Kind::kCheckpoint:
      out.append(R"("control":"checkpoint","id":)");
      out.append(std::to_string(control.id));
      break;
    case Control::Kind::kEnd:
      out.append(R"("control":"end","reason":)");
      out.append(control.ending == Ending::kComplete ? R"("complete")" : R"("stopped")");
      break;
    case Control::Kind::kUnknown:
      if (unknown.starts_with(',')) unknown.remove_prefix(1);
      break;
  }
  if (control.is_provisional) out.append(R"(,"provisional":true)");
  if (control.lost != 0) out.append(R"(,"lost":)" + std::to_string(control.lost));
  out.append(unknown);
  out.push_back('}');
  out.append(control.unknown_beside);
  out.append("}\n");
}

}  // namespace ep

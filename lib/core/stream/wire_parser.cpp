#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/wire.hpp"

namespace ep {
namespace {

[[noreturn]] void throw_bad_field(std::string_view name, std::string_view wanted, std::string_view raw) {
  throw RecordError{
      fmt::format("_ep.{} must be {}, but is {}", name, wanted, raw.empty() ? "missing" : excerpt(raw))};
}

std::string text_of(std::string_view name, std::string_view raw) {
  if (json::kind_of(raw) != json::Kind::kString) throw_bad_field(name, "a string", raw);
  return json::unquote(raw);
}

std::uint64_t number_of(std::string_view name, std::string_view raw) {
  const std::optional<std::int64_t> number = parse_integer(raw);
  if (!number || *number < 0) throw_bad_field(name, "a whole number", raw);
  return static_cast<std::uint64_t>(*number);
}

EventTime time_of(std::string_view raw, calendar::Rfc3339Reader& times) {
  std::optional<EventTime> time;
  if (json::kind_of(raw) == json::Kind::kString) {
    time = times.read(raw.substr(1, raw.size() - 2));
    if (!time && raw.ends_with("+00:00\"")) {  // How Python spells UTC.
      time = times.read(std::string{raw.substr(1, raw.size() - sizeof "+00:00\"")} + 'Z');
    }
  }
  if (!time) throw_bad_field("time", "a time in UTC, such as 2026-01-01T09:00:00.000Z", raw);
  return *time;
}

std::vector<std::string> texts_of(std::string_view name, std::string_view raw) {
  std::vector<std::string> texts;
  for (const std::string_view element : json::Elements{raw}) texts.push_back(text_of(name, element));
  return texts;
}

CheckpointOrigin origin_of(std::string_view raw) {
  return {.resumed_from = number_of("checkpoints.resumed", json::find_member(raw, "resumed")),
          .upstream = text_of("checkpoints.upstream", json::find_member(raw, "upstream")),
          .fingerprint = json::unquote(json::find_member(raw, "fingerprint")),
          .has_group = json::find_member(raw, "group") == "true",
          .participants = texts_of("checkpoints.participants", json::find_member(raw, "participants")),
          .topics = texts_of("checkpoints.topics", json::find_member(raw, "topics")),
          .is_automatic = json::find_member(raw, "automatic") == "true",
          .is_incremental = json::find_member(raw, "incremental") == "true",
          .starts_afresh = json::find_member(raw, "afresh") == "true"};
}

std::optional<Duration> lateness_of(std::string_view raw) {
  try {
    return raw.empty() ? std::nullopt : std::optional{parse_duration(text_of("lateness", raw))};
  } catch (const UsageError&) {
    throw_bad_field("lateness", "a duration", raw);
  }
}

std::uint64_t lost_of(std::string_view raw) { return raw.empty() ? 0 : number_of("lost", raw); }

// Whether a `start` record begins inside the line, as after `cat torn.ep next.ep`.
bool holds_start(std::string_view line) {
  return line.find(R"({"_ep":{"control":"start")", 1) != std::string_view::npos;
}

// Hands out the members of a control record's `_ep` by name. Those never asked for are the unknown ones.
class ControlFields {
 public:
  explicit ControlFields(std::string_view envelope) : envelope_(envelope) {}

  std::string_view take(std::string_view name) {
    taken_.push_back(name);
    return json::find_member(envelope_, name);
  }
  void put_back() { taken_.clear(); }

  std::string rest() const {
    std::string members;
    for (const json::Member& member : json::Members{envelope_}) {
      const auto is_it = [&](std::string_view name) { return member.is_named(name); };
      if (std::none_of(taken_.begin(), taken_.end(), is_it)) members.append(",").append(member.text());
    }
    return members;
  }

 private:
  std::string_view envelope_;
  std::vector<std::string_view> taken_;
};

Control start_of(ControlFields& fields) {
  const std::string_view version = fields.take("version");
  if (!version.empty() && parse_integer(version) != kStreamVersion) {
    throw Failure{fmt::format("the stream has version {}, and this tool reads version {}: upgrade ep",
                              excerpt(version), kStreamVersion)};
  }
  Control start{.kind = Control::Kind::kStart,
                .live = fields.take("live") == "true",
                .failed = fields.take("failed") == "true"};
  if (const std::string_view raw = fields.take("checkpoints"); !raw.empty()) start.origin = origin_of(raw);
  return start;
}

Control end_of(ControlFields& fields) {
  // A reason that we do not know gives no right to fire what is pending.
  const bool complete = text_of("reason", fields.take("reason")) == "complete";
  return {.kind = Control::Kind::kEnd,
          .ending = complete ? Ending::kComplete : Ending::kStopped,
          .is_provisional = fields.take("provisional") == "true",
          .lost = lost_of(fields.take("lost"))};
}

Control control_of(std::string_view envelope, calendar::Rfc3339Reader& times) {
  ControlFields fields{envelope};
  const std::string kind = text_of("control", fields.take("control"));
  Control control;
  if (kind == "watermark" || kind == "idle") {
    control.kind = kind == "idle" ? Control::Kind::kIdle : Control::Kind::kWatermark;
    control.time = time_of(fields.take("time"), times);
    if (kind == "watermark") control.lateness = lateness_of(fields.take("lateness"));
  } else if (kind == "checkpoint") {
    control = {.kind = Control::Kind::kCheckpoint,
               .id = number_of("id", fields.take("id")),
               .lost = lost_of(fields.take("lost"))};
  } else if (kind == "start") {
    control = start_of(fields);
  } else if (kind == "end") {
    control = end_of(fields);
  } else if (kind == "tombstone") {
    control.unknown_inside = kTombstoneMember;
  } else {
    fields.put_back();
  }
  control.unknown_inside += fields.rest();
  return control;
}

// Writes `object` without one of its members, and keeps every other byte.
void append_without(Buffer& out, std::string_view object, const json::Member& member) {
  std::string_view before = trim({object.data(), member.key.data()});
  std::string_view after = trim({member.value.end(), object.end()});
  if (before.ends_with(',')) {
    before.remove_suffix(1);
  } else if (after.starts_with(',')) {
    after.remove_prefix(1);
  }
  out.append(before);
  out.append(after);
}

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// Steps from the quote that ends `time` or `stream` to the last byte before the brace that closes `_ep`, over
// the members that a source writes for a Kafka message. Returns nothing if something else comes.
std::string_view skip_kafka_members(std::string_view rest) {
  if (!rest.starts_with(R"(","key":)") && !rest.starts_with(R"(","headers":)") &&
      !rest.starts_with(R"(","added":)")) {
    return {};
  }
  int depth = 1;
  bool is_in_string = false;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      i += rest[i] == '\\' ? 1U : 0U;
    } else if (rest[i] == '{') {
      ++depth;
    } else if (rest[i] == '}' && --depth == 0) {
      return rest.substr(i).starts_with(R"(},")") ? rest.substr(i - 1) : std::string_view{};
    }
  }
  return {};
}

}  // namespace

RecordParser::Result RecordParser::parse(std::span<char> line) {
  event_.fields = &fields_;
  overwritten_ = nullptr;
  if (trusted_ && parse_as_written(line)) return Result::kEvent;
  return parse_any({line.data(), line.size()});
}

// The fast path: an event exactly as RecordWriter spells it.
inline bool RecordParser::parse_as_written(std::span<char> line) {
  using calendar::kUsualTimeSize;
  const std::string_view text{line.data(), line.size()};
  std::string_view rest = text;
  if (!take(rest, kTimedOpening) || rest.size() <= kUsualTimeSize || rest.back() != '}') return false;
  if (rest[rest.size() - 2] == '}' && holds_start(text)) [[unlikely]]
    return false;
  const std::size_t time_size = rest[kUsualTimeSize] == '"' ? kUsualTimeSize : rest.find('"');
  if (time_size == std::string_view::npos) return false;
  const EventTime time = times_.read_or_never({rest.data(), time_size});
  if (time == kEndOfTime) return false;
  event_.time = time;
  rest.remove_prefix(time_size);

  event_.stream = {};
  if (take(rest, R"(","stream":")")) {
    const auto* const end =
        std::find_if(rest.begin(), rest.end(), [](char c) { return c == '"' || c == '\\'; });
    event_.stream = {rest.begin(), end};
    rest = {end, rest.end()};
  }
  if (!rest.starts_with(R"("},")")) {
    rest = skip_kafka_members(rest);
    if (rest.empty()) return false;
  }
  rest.remove_prefix(2);
  event_.envelope = {text.begin() + kRecordOpening.size(), rest.begin()};

  // The comma after `_ep` becomes a brace, which leaves the user's object in one piece without a copy.
  line[text.size() - rest.size()] = '{';
  overwritten_ = rest.data();
  event_.object = rest;
  try {
    projection_.scan(event_.object, fields_);
  } catch (const RecordError&) {
    restore(line);
    overwritten_ = nullptr;
    return false;
  }
  return true;
}

bool RecordParser::parse_watermark_as_written(std::string_view line) {
  constexpr std::string_view kClosing = R"("}})";
  if (!take(line, R"({"_ep":{"control":"watermark","time":")") || !line.ends_with(kClosing)) return false;
  const std::optional<EventTime> time = times_.read(line.substr(0, line.size() - kClosing.size()));
  if (time) control_ = {.kind = Control::Kind::kWatermark, .time = *time};
  return time.has_value();
}

void RecordParser::restore(std::span<char> line) const {
  if (overwritten_ != nullptr) line[static_cast<std::size_t>(overwritten_ - line.data())] = ',';
}

[[gnu::noinline]] RecordParser::Result RecordParser::parse_any(std::string_view line) {
  if (trusted_ && parse_watermark_as_written(line)) return Result::kControl;
  const std::string_view text = trim(line);
  if (text.empty()) return Result::kBlank;
  const std::size_t max_depth =
      text.starts_with(R"({"_ep":{"control")") ? json::kDefaultMaxDepth : max_depth_;
  if (const auto error = projection_.validate_and_scan(line, fields_, max_depth)) {
    if (!trusted_ || !holds_start(text)) throw RecordError{error->message()};
    control_ = {.kind = Control::Kind::kStart};
    return Result::kControl;
  }
  event_.object = text;
  event_.time.reset();
  event_.stream = event_.envelope = {};
  if (!fields_.may_have_reserved_key()) return Result::kEvent;

  std::optional<json::Member> envelope;
  for (const json::Member& member : json::Members{text}) {
    if (!member.is_named("_ep")) continue;
    if (envelope || json::kind_of(member.value) != json::Kind::kObject) {
      throw RecordError{"the key _ep is reserved; ep-source reads data that has it"};
    }
    envelope = member;
  }
  if (!envelope) return Result::kEvent;
  object_.clear();
  append_without(object_, text, *envelope);

  if (json::find_member(envelope->value, "control").empty()) {
    read_envelope(envelope->value);
    event_.object = object_.view();
    projection_.scan(event_.object, fields_);
    return Result::kEvent;
  }
  control_ = control_of(envelope->value, times_);
  for (const json::Member& member : json::Members{object_.view()}) {
    control_.unknown_beside.append(",").append(member.text());
  }
  trusted_ |= control_.kind == Control::Kind::kStart;
  return Result::kControl;
}

void RecordParser::read_envelope(std::string_view envelope) {
  event_.envelope = envelope;
  if (const std::string_view time = json::find_member(envelope, "time"); !json::is_null_or_missing(time)) {
    event_.time = time_of(time, times_);
  }
  if (const std::string_view name = json::find_member(envelope, "stream"); !json::is_null_or_missing(name)) {
    if (json::kind_of(name) != json::Kind::kString) throw_bad_field("stream", "a string", name);
    event_.stream = json::unquote(name, stream_);
  }
}

}  // namespace ep

// Syslog, as RFC 3164 and RFC 5424 have it, and as rsyslog and journalctl write it.
//
//   Mar  2 10:00:07 gate sshd[71]: Failed password for root
//   2026-03-02T10:00:07.123456+00:00 gate sshd[71]: Failed password for root
//   <38>1 2026-03-02T10:00:07Z gate sshd 71 - - Failed password for root
#include <re2/re2.h>

#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/registry.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::formats {
namespace {

struct SyslogLine {
  std::optional<std::int64_t> priority;
  std::string_view time, host, program, pid, message_id, data, message;
};

std::optional<std::int64_t> take_priority(LineCursor& in) {
  constexpr std::int64_t kHighest = 191;
  LineCursor ahead = in;
  if (!ahead.accept("<")) return std::nullopt;
  const std::optional<std::int64_t> priority = parse_integer(ahead.take_until('>'));
  if (!priority || *priority < 0 || *priority > kHighest) return std::nullopt;
  in = ahead;
  return priority;
}

// Returns how long it is up to its seconds, or 0. A month may be in any language, so that the line is
// rejected rather than taken for a part of the one before.
std::size_t size_of_syslog_time(std::string_view text) {
  constexpr std::size_t kLongestMonth = 6;
  if (constexpr std::string_view kIso = "9999-99-99T99:99:99"; starts_like(text, kIso)) return kIso.size();
  const std::size_t month = text.substr(0, kLongestMonth + 1).find(' ');
  const auto is_foreign = [](char c) { return (c & 0x80) != 0; };
  if (month == std::string_view::npos ||
      !(month == 3 ? starts_like(text, "AAA") : std::ranges::any_of(text.substr(0, month), is_foreign)))
    return 0;
  for (const std::string_view shape :
       {" 99 99:99:99", "  9 99:99:99", " 9 99:99:99", " 99 9999 99:99:99", "  9 9999 99:99:99"}) {
    if (starts_like(text.substr(month), shape)) return month + shape.size();
  }
  return 0;
}

// Also takes the fraction and the zone, which follow without a space.
std::string_view take_syslog_time(LineCursor& in, std::size_t size) {
  if (size == 0) return {};
  std::string_view time = in.take(in.rest().find_first_of(" \n", size));
  in.accept(" ");
  if (time.ends_with(':')) time.remove_suffix(1);
  return time;
}

// Network devices put a space, a sequence number or a mark before it, or write it as SQL does.
std::string_view take_time_after_priority(LineCursor& in) {
  if (const std::size_t size = size_of_syslog_time(in.rest())) return take_syslog_time(in, size);
  in.accept(" ");
  const std::size_t digits = std::ranges::find_if_not(in.rest(), is_digit) - in.rest().begin();
  if (digits > 0 && in.rest().substr(digits).starts_with(": ")) in.take(digits + 2);
  if (!in.accept("*")) in.accept(".");
  constexpr std::string_view kSql = "9999-99-99 99:99:99";
  const std::string_view time =
      take_syslog_time(in, starts_like(in.rest(), kSql) ? kSql.size() : size_of_syslog_time(in.rest()));
  // They also write the zone as a word of its own.
  static const RE2 kZone{R"(([+-]\d\d:?\d\d|UTC|GMT|[A-Z]{1,2}[SD]T|[CEW]ET)(?::? |$))"};
  re2::StringPiece rest{in.rest()};
  re2::StringPiece zone;
  if (time.empty() || !RE2::Consume(&rest, kZone, &zone)) return time;
  in.take(in.rest().size() - rest.size());
  return {time.data(), zone.end()};
}

// Takes `[id name="value"]...`, in whose values a backslash escapes a quote.
std::string_view take_structured_data(LineCursor& in) {
  const std::string_view text = in.rest();
  while (in.accept("[")) {
    while (!in.rest().empty() && !in.accept("]")) {
      if (in.take(1) == "\"") in.take_quoted();
    }
  }
  return text.substr(0, text.size() - in.rest().size());
}

void parse_rfc5424(LineCursor& in, SyslogLine& line) {
  for (std::string_view* field : {&line.time, &line.host, &line.program, &line.pid, &line.message_id}) {
    *field = unless_dash(in.take_until(' '));
  }
  if (!in.accept("-")) line.data = take_structured_data(in);
  in.accept(" ");
  in.accept(utf8::kByteOrderMark);
}

// Takes `program:` or `program[pid]:`, if that comes next.
bool take_tag(LineCursor& in, SyslogLine& line) {
  std::string_view tag = in.rest().substr(0, in.rest().find(' '));
  if (!tag.ends_with(':') || tag.ends_with("::")) return false;
  in.take(tag.size() + 1);
  tag.remove_suffix(1);
  const std::size_t bracket = tag.ends_with(']') ? tag.rfind('[') : std::string_view::npos;
  line.program = tag.substr(0, bracket);
  if (bracket != std::string_view::npos) line.pid = tag.substr(bracket + 1, tag.size() - bracket - 2);
  return true;
}

std::optional<SyslogLine> parse_syslog(std::string_view text) {
  LineCursor in{text};
  SyslogLine line{.priority = take_priority(in)};
  if (line.priority && in.accept("1 ")) {
    parse_rfc5424(in, line);
  } else {
    line.time =
        line.priority ? take_time_after_priority(in) : take_syslog_time(in, size_of_syslog_time(text));
    if (line.time.empty()) return std::nullopt;
    // A program that logs to the local socket leaves out the host.
    if (!take_tag(in, line)) {
      line.host = in.take_until(' ');
      take_tag(in, line);
    }
  }
  line.message = in.rest();
  return line;
}

class SyslogConverter final : public Converter {
 public:
  explicit SyslogConverter(const ReadOptions& /*options*/)
      : Converter({.format = kSyslog.name, .is_timed = true, .has_continuations = true}) {}

  Result convert(std::string_view record, ObjectWriter& out) const override {
    const SyslogLine line = parse_syslog(record).value_or(SyslogLine{.message = record});
    out.begin();
    out.add_optional_string(R"(,"time":)", line.time);
    out.add_optional_string(R"(,"host":)", line.host);
    out.add_optional_string(R"(,"program":)", line.program);
    out.add_cell(R"(,"pid":)", line.pid);
    out.add_string(R"(,"message":)", line.message);
    if (line.priority) {
      constexpr int kSeverities = 8;
      out.json().append(R"(,"facility":)");
      json::append_integer(out.json(), *line.priority / kSeverities);
      out.json().append(R"(,"severity":)");
      json::append_integer(out.json(), *line.priority % kSeverities);
    }
    if (!line.message_id.empty()) out.add_string(R"(,"msgid":)", line.message_id);
    if (!line.data.empty()) out.add_string(R"(,"data":)", line.data);
    return {.object = out.finish(), .time = line.time, .is_time_partial = starts_like(line.time, "A")};
  }

  std::string_view peek_time(std::string_view record) const override {
    LineCursor in{record};
    return take_syslog_time(in, size_of_syslog_time(record));
  }

  bool starts_record(std::string_view line) const override { return parse_syslog(line).has_value(); }

  bool may_be_cut_in_time(std::string_view line) const override {
    const std::optional<SyslogLine> parsed = parse_syslog(line);
    return parsed && !parsed->time.empty() && line.end() - parsed->time.end() <= 1;
  }

  bool is_title(std::string_view line) const override {
    return line.starts_with("-- Logs begin at ") || line.starts_with("-- Journal begins at ") ||
           line.starts_with("-- Boot ");
  }
};

// Many other logs start with a time, a level and a name. rsyslog's own time has microseconds and an offset.
// So has that of dmesg, but after a comma.
bool is_typical_of_syslog(std::string_view text) {
  const std::optional<SyslogLine> line = parse_syslog(text);
  if (!line || line->time.empty()) return false;
  if (line->priority) return true;
  if (line->host.empty() || line->program.empty() || line->host.starts_with('[') ||
      is_log_level(line->host)) {
    return false;
  }
  return is_letter(line->time.front()) || parse_integer(line->pid).has_value() ||
         (line->time.size() == std::string_view{"2026-03-02T10:00:07.123456+00:00"}.size() &&
          starts_like(line->time, "9999-99-99T99:99:99."));
}

}  // namespace

constinit const Format kSyslog{
    .name = "syslog", .make_converter = converter_of<SyslogConverter>, .is_typical = is_typical_of_syslog};

}  // namespace ep::formats

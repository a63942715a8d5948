// Two logs that have a JSON object at the end of each line: Fluentd's, and one with any prefix.
//
//   2026-03-02T19:00:07+09:00<TAB>app.web<TAB>{"n":1}
//   2026-03-02 19:00:07.123456789 +0900 app.web: {"n":1}
//   web-1  | {"n":1}
#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/registry.hpp"
#include "core/base/error.hpp"
#include "core/json/walk.hpp"
#include "core/time/rfc3339.hpp"

namespace ep::formats {
namespace {

struct FluentdLine {
  std::string_view time, tag, object;
};

std::optional<FluentdLine> parse_fluentd(std::string_view text) {
  const std::size_t brace = text.find('{');
  if (!starts_with_timestamp(text) || brace == std::string_view::npos) return std::nullopt;
  std::string_view prefix = text.substr(0, brace);
  // The `file` output has tabs, and the `stdout` output has a colon after the tag.
  const bool has_tabs = prefix.ends_with('\t');
  if (!has_tabs && !(prefix.ends_with(": ") && starts_like(text, "9999-99-99 99:99:99.999999999 "))) {
    return std::nullopt;
  }
  prefix.remove_suffix(has_tabs ? 1 : 2);
  const std::size_t gap = prefix.rfind(has_tabs ? '\t' : ' ');
  if (gap == std::string_view::npos || prefix.find('\t') < gap) return std::nullopt;
  return FluentdLine{prefix.substr(0, gap), prefix.substr(gap + 1), trim(text.substr(brace))};
}

class FluentdConverter final : public Converter {
 public:
  explicit FluentdConverter(const ReadOptions& /*options*/)
      : Converter({.format = kFluentd.name, .is_timed = true}) {}

  Result convert(std::string_view record, ObjectWriter& out) const override {
    const std::optional<FluentdLine> line = parse_fluentd(record);
    if (!line) throw RecordError{"the line lacks Fluentd's time, tag and object"};
    out.begin();
    if (json::find_member(line->object, "time").empty()) out.add_string(R"(,"time":)", line->time);
    if (json::find_member(line->object, "tag").empty()) out.add_string(R"(,"tag":)", line->tag);
    if (!line->object.ends_with('}')) throw RecordError{"the line does not end with its object"};
    const std::string_view members = trim(line->object.substr(1, line->object.size() - 2));
    if (!members.empty()) out.add_json(",", members);
    return {out.finish(), line->time, false};
  }

  std::string_view peek_time(std::string_view record) const override {
    return parse_fluentd(record).value_or(FluentdLine{}).time;
  }
};

class PrefixedJsonConverter final : public Converter {
 public:
  explicit PrefixedJsonConverter(const ReadOptions& /*options*/)
      : Converter({.format = kPrefixedJson.name}) {}

  Result convert(std::string_view record, ObjectWriter& /*out*/) const override {
    const std::size_t start = record.find("{\"");
    if (start == std::string_view::npos) throw RecordError{"the line has no JSON object"};
    const std::string_view prefix = trim(record.substr(0, start));
    const std::string_view last_word = prefix.substr(prefix.rfind(' ') + 1);
    // As `kubectl logs --timestamps` and `docker logs -t` write it.
    const bool is_time = calendar::Rfc3339Reader{}.read(last_word).has_value();
    return {.object = record.substr(start), .time = is_time ? last_word : "", .is_checked = false};
  }
};

}  // namespace

constinit const Format kFluentd{
    .name = "fluentd",
    .make_converter = converter_of<FluentdConverter>,
    .is_typical = [](std::string_view line) { return parse_fluentd(line).has_value(); }};

constinit const Format kPrefixedJson{.name = "prefixed-json",
                                     .make_converter = converter_of<PrefixedJsonConverter>};

}  // namespace ep::formats

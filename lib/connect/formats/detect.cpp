#include "connect/formats/detect.hpp"

#include <algorithm>
#include <vector>

#include "connect/avro/container.hpp"
#include "connect/formats/dumps/console_reader.hpp"
#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/table/layout.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kLinesOfLog = 20;

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(utf8::kByteOrderMark) ? utf8::kByteOrderMark.size() : 0);
}

// `text` runs from the start of a line to the end of the head.
bool opens_json(std::string_view text, bool is_first) {
  const std::string_view after = trim(text.substr(1));
  if (text.front() == '{') {
    return after.starts_with('"') || after.starts_with('}') || (is_first && !after.starts_with('\''));
  }
  return text.front() == '[' && (after.starts_with('{') || after.starts_with(']'));
}

// Whether `text` starts with `{"name":`, or with a line that is `{}`.
bool surely_opens_object(std::string_view text) {
  if (text.starts_with("{}\n") || text.starts_with("{}\r\n")) return true;
  if (!text.starts_with('{')) return false;
  text = trim(text.substr(1));
  const std::size_t closing_quote = text.find('"', 1);
  return text.starts_with('"') && closing_quote != std::string_view::npos &&
         !is_binary(text.substr(0, closing_quote)) && trim(text.substr(closing_quote + 1)).starts_with(':');
}

// Keys and payloads may be binary, but binary data of any other kind soon has a `{` in a likely place too.
// `text` runs from the start of `line` to the end of the head.
bool is_beyond_chance(std::string_view line, std::string_view text) {
  if (has_console_label(line)) return true;
  if (surely_opens_object(text.starts_with('[') ? trim(text.substr(1)) : text)) return true;
  const std::size_t tab = line.find("\t{");
  return tab != std::string_view::npos && surely_opens_object(text.substr(tab + 1));
}

// `text` runs from the start of `line` to the end of the head.
const Format* format_of_line(std::string_view line, std::string_view text, bool is_first) {
  const bool is_json = trim(text) == "[" || trim(text) == "{" || !json::validate(line);
  if (!is_json && looks_like_console_record(line)) return &kConsole;
  const bool is_encoded_twice = is_json && line.starts_with("\"{");
  return opens_json(text, is_first) || is_encoded_twice || (is_json && is_first) ? &kJson : nullptr;
}

// Looks for a line that starts JSON or a dump, among the first `most_lines` that a Kafka client did not add.
const Format* find_records(const Head& head, bool is_start, std::size_t most_lines) {
  std::string_view text = without_mark(head.text);
  bool met_binary = false;
  std::size_t lines = 0;
  while (lines < most_lines) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\x1e"), text.size()));
    const std::string_view line = text.substr(0, text.find('\n'));
    // An object may be the key of a dump's record, which only the rest of its line tells.
    if (line.size() == text.size() && !head.is_complete && !head.is_paused) return nullptr;
    const std::string_view after_nuls = text.substr(std::min(text.find_first_not_of('\0'), text.size()));
    if (surely_opens_object(after_nuls) && !looks_like_console_record(line)) return &kJson;
    // A live input may not end its line until the next record comes.
    const bool is_whole =
        line.size() < text.size() || (head.is_paused && (line.ends_with('}') || line.ends_with("}]")));
    if (!head.is_complete && (!is_whole || trim(text) == "[" || trim(text) == "{")) return nullptr;
    if (line.empty()) break;
    met_binary = met_binary || (is_binary(line) && !is_chatter(line));
    if (!met_binary || is_beyond_chance(line, text)) {
      if (const Format* format = format_of_line(line, text, is_start && lines == 0)) return format;
    }
    if (!is_chatter(line)) ++lines;
    text.remove_prefix(line.size());
  }
  return is_start && lines == 0 && head.has_ended ? &kJson : nullptr;
}

// Leaves out lines that are indented, as those of a stack trace are.
std::vector<std::string_view> first_lines(std::string_view text, std::size_t most = kLinesOfLog) {
  std::vector<std::string_view> lines;
  for (LineCursor in{without_mark(text)}; !in.rest().empty() && lines.size() < most;) {
    in.take(in.rest().find_first_not_of('\0'));
    const std::string_view line = in.take_until('\n');
    if (!line.empty() && !is_space(line.front()))
      lines.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
  }
  return lines;
}

template <typename Predicate>
bool holds_for_most(const std::vector<std::string_view>& lines, Predicate holds) {
  return !lines.empty() && 2 * std::ranges::count_if(lines, holds) >= std::ssize(lines);
}

const Format* detect_log(std::vector<std::string_view> lines) {
  // A header speaks for the lines below it.
  if (!lines.empty() && lines.front().starts_with('#')) lines.resize(1);
  for (const Format* format : all_formats()) {
    if (format->is_typical != nullptr && holds_for_most(lines, format->is_typical)) return format;
  }
  return nullptr;
}

bool is_prefixed_json(const Head& head) {
  const auto converter = kPrefixedJson.make_converter({});
  const auto has_object = [&](std::string_view line) { return converter->can_convert(line); };
  // A log whose messages only sometimes end in JSON would lose the others.
  const auto is_message = [&](std::string_view line) {
    return !has_object(line) &&
           starts_like(line.substr(line.starts_with('[') ? 1 : 0), "9999-99-99 99:99:99");
  };
  const std::vector<std::string_view> lines = first_lines(head.whole_lines());
  return holds_for_most(lines, has_object) &&
         10 * std::ranges::count_if(lines, is_message) <= std::ssize(lines);
}

// Whether `text` is the start of a zip or tar archive.
bool is_archive(std::string_view text) {
  constexpr std::size_t kTarMagicOffset = 257;
  return text.starts_with("PK\3\4") || (text.size() > kTarMagicOffset && text[kTarMagicOffset - 1] == '\0' &&
                                        text.substr(kTarMagicOffset).starts_with("ustar"));
}

// Returns nothing for other text.
std::string_view advice_for_foreign(std::string_view text) {
  const std::string_view start = trim(without_mark(text));
  if (is_archive(text)) return "an archive or a spreadsheet; unpack it, or save it as CSV";
  if (is_binary(start.substr(std::min(start.find_first_not_of('\0'), start.size())))) {
    return "binary data; convert it to JSON Lines or CSV, or give --encoding if it is text such as UTF-16";
  }
  if (starts_like(start, "<A") || start.starts_with("<?") || start.starts_with("<!")) {
    return "XML or HTML; convert it to JSON Lines first";
  }
  return start.starts_with("{'") ? "printed by Python, and not JSON; write it with json.dumps" : "";
}

}  // namespace

bool is_binary(std::string_view text) {
  return std::ranges::any_of(
      text, [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\x1b'; });
}

const Format* detect_format(const Head& head, const ReadOptions& options) {
  if (head.text.starts_with(avro::kContainerMagic)) return &kAvro;
  // A log or a table with JSON in it may pass for a dump without labels.
  const Format* first = find_records(head, true, 1);
  const std::string_view line = without_mark(head.text.substr(0, head.text.find('\n')));
  if (first == &kJson || (first != nullptr && has_console_label(line))) return first;
  if ((!head.is_complete && !head.is_paused) || is_archive(head.text)) return nullptr;

  const Format* log = detect_log(first_lines(head.whole_lines()));
  if (log != nullptr && find_json_in_log(head, *log) != JsonInLog::kTakesOver) return log;
  const Format* records = find_records(head, true, SIZE_MAX);
  if (log != nullptr) return records == &kJson ? records : log;
  const FoundTable table = find_table(head, options);
  const bool is_table =
      table.certainty == FoundTable::Certainty::kCertain && (table.has_rows || head.has_ended);
  return is_table && first == nullptr ? &kCsv : records;
}

const Format* detect_records(const Head& head, bool is_start) {
  if (is_start && head.text.starts_with(avro::kContainerMagic)) return &kAvro;
  return find_records(head, is_start, SIZE_MAX);
}

JsonInLog find_json_in_log(const Head& head, const Format& log) {
  constexpr std::size_t kLogLinesPerStray = 10;
  std::size_t json = 0;
  std::size_t later_log = 0;
  for (const std::string_view line : first_lines(head.whole_lines(), SIZE_MAX)) {
    if (trim(line) == "{" || trim(line) == "[" || line.starts_with("\"{") || opens_json(line, false)) {
      ++json;
    } else if (json > 0 && log.is_typical(line)) {
      ++later_log;
    }
  }
  if (json == 0) return JsonInLog::kNone;
  return later_log >= kLogLinesPerStray * json ? JsonInLog::kStray : JsonInLog::kTakesOver;
}

const Format* guess_format(const Head& head, const ReadOptions& options) {
  if (!advice_for_foreign(head.text).empty()) return nullptr;
  if (is_prefixed_json(head)) return &kPrefixedJson;
  return find_table(head, options).certainty == FoundTable::Certainty::kRegular ? &kCsv : &kTextLines;
}

std::string_view advice_for(const Head& head) {
  if (const std::string_view advice = advice_for_foreign(head.text); !advice.empty()) return advice;
  const Format* guess = guess_format(head, {});
  if (guess == &kPrefixedJson) return "JSON behind a prefix; read it with --format prefixed-json";
  if (guess == &kCsv)
    return "a table with no header; give --columns, or --format csv if its first row is one";
  return "text of no format that can be told; --describe suggests how to read it, as with --regex or "
         "--format text";
}

}  // namespace ep::formats

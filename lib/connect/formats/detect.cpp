#include "connect/formats/detect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/avro/container.hpp"
#include "connect/formats/console_reader.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

using namespace std::string_view_literals;

// Banners and bad records may come first, but no more than this.
constexpr int kMostLines = 200;

struct Foreign {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::array kForeign{
    Foreign{"PAR1", "a Parquet file; convert it to JSON Lines first"},
    Foreign{"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or convert it to JSON Lines"},
    Foreign{"BZh9", "compressed with bzip2; pipe it through bzcat"},
    Foreign{"\xfd\x37zXZ", "compressed with xz; pipe it through xzcat"},
    Foreign{"\x04\x22\x4d\x18", "compressed with lz4; pipe it through lz4cat"},
    Foreign{"SQLite format", "an SQLite database; export it as JSON first"},
};

[[noreturn]] void refuse(std::string_view name, std::string_view advice) {
  throw Failure{fmt::format("{} seems to be {}", name, advice)};
}

void refuse_foreign(std::string_view head, std::string_view name) {
  for (const Foreign& foreign : kForeign) {
    if (head.starts_with(foreign.magic)) refuse(name, foreign.advice);
  }
  constexpr std::size_t kTarMagicOffset = 257;
  if (std::min(head.find('\n'), head.size()) > kTarMagicOffset &&
      head.substr(kTarMagicOffset).starts_with("ustar") && head[kTarMagicOffset - 1] == '\0') {
    refuse(name, "a tar archive; unpack it first");
  }
}

std::string_view advice_for(std::string_view head, std::string_view first_line) {
  if (is_binary(head)) return "binary data, and not JSON, a topic dump or Avro";
  if (first_line.starts_with('<')) return "XML or HTML; convert it to JSON Lines first";
  if (first_line.starts_with("{'")) return "printed by Python, and not JSON; write it with json.dumps";
  const std::string_view second_line = head.substr(std::min(head.find('\n'), head.size()));
  for (const char separator : ",;\t"sv) {
    if (first_line.find(separator) != std::string_view::npos &&
        second_line.find(separator) != std::string_view::npos) {
      return "CSV or another table; convert it to JSON Lines first, or read its lines with --format text";
    }
  }
  return "text, and not JSON or a topic dump; read its lines with --format text";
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
  if (text == "{}" || text.starts_with("{}\n") || text.starts_with("{}\r\n")) return true;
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

}  // namespace

bool is_binary(std::string_view text) {
  return std::ranges::any_of(
      text, [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c) && c != '\x1b'; });
}

std::optional<Family> detect_family(std::string_view head, Status rest, std::string_view name) {
  if (head.starts_with(avro::kContainerMagic)) return Family::kAvro;
  refuse_foreign(head, name);
  const bool is_all = rest == Status::kEnd || head.size() >= kMostHeadBytes;
  head = head.substr(0, kMostHeadBytes);
  if (head.starts_with(utf8::kByteOrderMark)) head.remove_prefix(utf8::kByteOrderMark.size());

  std::string_view first_line;
  std::string_view text = head;
  bool met_binary = false;
  for (int lines = 0; lines < kMostLines; ++lines) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\x1e"), text.size()));
    const std::string_view line = text.substr(0, text.find('\n'));
    // A live input may not end its line until the next record comes.
    const bool is_whole =
        line.size() < text.size() || (rest == Status::kWait && (line.ends_with('}') || line.ends_with("}]")));
    const bool is_lone_bracket = trim(text) == "[" || trim(text) == "{";
    if (!is_all && (!is_whole || is_lone_bracket)) return std::nullopt;
    if (line.empty()) break;
    met_binary = met_binary || is_binary(line);
    if (!met_binary || is_beyond_chance(line, text)) {
      const bool is_json = is_lone_bracket || !json::validate(line);
      if (!is_json && looks_like_console_record(line)) return Family::kConsole;
      if (opens_json(text, first_line.empty()) || (is_json && first_line.empty())) return Family::kJson;
    }
    if (first_line.empty() && !is_chatter(line)) first_line = line;
    text.remove_prefix(line.size());
  }
  if (first_line.empty()) return Family::kJson;
  refuse(name, advice_for(trim(head), first_line));
}

}  // namespace ep::formats

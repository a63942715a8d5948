// The two kinds of file differ in the backslash, which is plain text to kcat and an escape to Java. A file is
// taken for Java's if its name or one of its settings says so.
#include "connect/kafka/properties_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/kafka/java_settings.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/validate.hpp"

namespace ep::kafka {
namespace {

std::string_view name_in(std::string_view line) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
  };
  return {line.begin(), std::ranges::find_if_not(line, is_plain)};
}

// Java has neither of these, so they are as kcat would read them in any file.
bool is_always_literal(std::string_view name) { return name == "sasl.username" || name == "sasl.password"; }

bool is_continued(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

// Java's escapes are nearly JSON's, whose decoder knows how to join surrogates.
std::string unescape(std::string_view value, const std::string& place) {
  std::string quoted = "\"";
  for (std::size_t i = 0; i < value.size(); ++i) {
    const bool is_escape = value[i] == '\\' && i + 1 < value.size();
    const char c = value[is_escape ? ++i : i];
    const bool is_special =
        c == '"' || c == '\\' || (is_escape && std::string_view{"tnrfu"}.find(c) != std::string_view::npos);
    if (is_special || c == '\t') quoted.push_back('\\');
    quoted.push_back(c == '\t' ? 't' : c);
  }
  quoted.push_back('"');
  if (json::validate(quoted)) throw UsageError{place + ": the value has a wrong \\u escape, or is not UTF-8"};
  return json::unquote(quoted);
}

std::vector<std::string_view> trimmed_lines(std::string_view content) {
  std::vector<std::string_view> lines;
  while (!content.empty()) {
    const std::size_t end = std::min(content.find('\n'), content.size() - 1) + 1;
    lines.push_back(trim(content.substr(0, end)));
    content.remove_prefix(end);
  }
  return lines;
}

// Java also takes a colon or a space for the equals sign.
Setting parse_line(std::string_view line, const std::string& place, bool is_java) {
  const std::string_view name = name_in(line);
  std::string_view value = trim(line.substr(name.size()));
  const bool has_sign = value.starts_with('=') || (is_java && value.starts_with(':'));
  const bool has_space =
      is_java && name.find('.') != std::string_view::npos && !value.empty() && is_space(line[name.size()]);
  if (name.empty() || (!has_sign && !has_space)) throw UsageError{place + ": expected KEY=VALUE"};
  if (has_sign) value = trim(value.substr(1));
  return {std::string{name},
          is_java && !is_always_literal(name) ? unescape(value, place) : std::string{value}, place, is_java};
}

}  // namespace

Setting parse_assignment(std::string_view text, const std::string& place) {
  return parse_line(trim(text), place, false);
}

std::vector<Setting> parse_properties(const std::string& path, std::string_view content) {
  const std::vector<std::string_view> lines = trimmed_lines(content);
  const bool is_java = path.ends_with(".properties") || std::ranges::any_of(lines, [](std::string_view line) {
                         return is_java_only(name_in(line));
                       });
  std::vector<Setting> settings;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string line{lines[i]};
    if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
    const std::string place = fmt::format("{}:{}", path, i + 1);
    while (is_java && is_continued(line) && !is_always_literal(name_in(line))) {
      line.pop_back();
      if (++i < lines.size()) line += lines[i];
    }
    settings.push_back(parse_line(line, place, is_java));
  }
  return settings;
}

}  // namespace ep::kafka

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "connect/http/client.hpp"
#include "connect/http/url.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::http {
namespace {

// What comes before the space in a value with a secret.
constexpr std::array kWithoutSecret{"", "Bearer", "Basic", "Token", "ApiKey", "Splunk", "GenieKey"};

bool is_in_header_name(char c) { return is_name_part(c) || c == '-' || c == '.'; }

// `text` starts after a dollar sign. Takes the name of a variable from it, and returns its value.
std::string_view take_variable(std::string_view label, std::string_view& text, bool starts_word,
                               std::string_view literal_dollar) {
  const bool braced = text.starts_with('{');
  text.remove_prefix(braced ? 1 : 0);
  const std::string name{text.begin(), std::ranges::find_if_not(text, is_name_part)};
  text.remove_prefix(name.size());
  if (name.empty() || (braced && !text.starts_with('}'))) {
    throw UsageError{
        fmt::format("{}: expected $NAME, ${{NAME}}, or {} for a dollar sign", label, literal_dollar)};
  }
  text.remove_prefix(braced ? 1 : 0);
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || trim(value).empty()) {
    // Another name may be the rest of a password that has a dollar sign.
    const bool is_usual = braced || (starts_word && is_letter(name.front()) && name == to_upper(name));
    throw UsageError{
        fmt::format("{}: {} is not set in the environment, or is empty; write {} for a dollar sign", label,
                    is_usual ? name : "the variable", literal_dollar)};
  }
  return trim(value);
}

}  // namespace

std::string parse_header(std::string_view option, std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  if (name.empty() || name == text || !std::ranges::all_of(name, is_in_header_name)) {
    throw UsageError{fmt::format("{}: expected 'Name: value'", option)};
  }
  const std::string label = fmt::format("{} {}", option, name);
  // The value would be taken for a file, and be printed in the message about that.
  const std::string_view value = trim(text.substr(name.size() + 1));
  const auto is_value = [&](std::string_view scheme) { return equals_ignoring_case(value, scheme); };
  if (std::ranges::any_of(kWithoutSecret, is_value))
    throw UsageError{label + " has no value: is a quote missing?"};
  std::string header;
  for (std::size_t dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    header += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    if (text.starts_with('$')) {
      header += '$';
      text.remove_prefix(1);
    } else {
      header += take_variable(label, text, header.ends_with(' ') || header.ends_with(':'), "$$");
    }
  }
  header += text;
  if (header.find_first_of("\r\n") != std::string::npos) {
    throw UsageError{fmt::format("{}: the value has a line break", label)};
  }
  return header;
}

std::string expand_url(std::string_view option, std::string_view text, bool starts_in_query) {
  std::string url;
  for (std::size_t dollar = text.find("${"); dollar != std::string_view::npos; dollar = text.find("${")) {
    url += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    const std::string_view value = take_variable(option, text, true, "%24");
    url += starts_in_query || url.find('?') != std::string::npos ? escape(value) : std::string{value};
  }
  return url.append(text);
}

bool has_header(std::span<const std::string> headers, std::string_view name) {
  return std::ranges::any_of(headers, [name](std::string_view header) {
    return equals_ignoring_case(header.substr(0, header.find(':')), name);
  });
}

}  // namespace ep::http

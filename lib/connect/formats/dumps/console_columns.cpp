#include "connect/formats/dumps/console_columns.hpp"

#include <cstdint>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kNoTab = std::string_view::npos;

// Returns what follows the headers, if that starts as a small big-endian number does.
std::optional<std::string_view> from_binary_key(std::string_view columns) {
  const auto starts_number = [](std::string_view rest) {
    return rest.starts_with('\0') || rest.starts_with('\xFF');
  };
  if (starts_number(columns)) return columns;
  const std::size_t tab = columns.find('\t');
  if (tab == kNoTab || !may_be_headers(columns.substr(0, tab)) || !starts_number(columns.substr(tab + 1)))
    return std::nullopt;
  return columns.substr(tab + 1);
}

}  // namespace

bool may_be_headers(std::string_view column) {
  return column == "NO_HEADERS" || (column.find(':') != std::string_view::npos && !column.starts_with('{'));
}

bool may_be_json(std::string_view value) {
  return value.starts_with('{') || value == "null" || value == "null\r";
}

bool has_prefix(std::string_view value) { return value.starts_with("\0\0"sv); }

// Text is more likely to hold a tab than a key is.
std::size_t find_text_value(std::string_view columns) {
  const std::string_view line = columns.substr(0, columns.find('\n'));
  const std::size_t first = line.find('\t');
  const std::size_t second = may_be_headers(line.substr(0, first)) ? line.find('\t', first + 1) : kNoTab;
  return (second != kNoTab ? second : first) + 1;
}

std::optional<std::size_t> find_value_after_binary_key(std::string_view columns) {
  const std::optional<std::string_view> rest = from_binary_key(columns);
  if (!rest) return std::nullopt;
  const std::size_t key = columns.size() - rest->size();
  const auto has_size = [&](std::size_t size) { return size < rest->size() && (*rest)[size] == '\t'; };
  const bool is_int =
      has_size(sizeof(std::int32_t)) && !(has_size(sizeof(std::int64_t)) && rest->starts_with("\0\0\0\0"sv));
  const std::size_t before_prefix = rest->find("\t\0\0"sv, sizeof(std::int32_t));
  // A key such as user:7 looks like headers too, and then this is its value.
  const bool may_be_value =
      key > 0 && !columns.starts_with("NO_HEADERS") && has_prefix(*rest) && !rest->starts_with("\0\0\0\0"sv);
  if (before_prefix != kNoTab && !may_be_value) return key + before_prefix + 1;
  if (is_int) return key + sizeof(std::int32_t) + 1;
  return has_size(sizeof(std::int64_t)) ? std::optional{key + sizeof(std::int64_t) + 1} : std::nullopt;
}

bool ends_in_number_key(std::string_view columns) {
  const std::optional<std::string_view> rest = from_binary_key(columns);
  return rest && rest->size() < sizeof(std::int64_t) && !find_value_after_binary_key(columns) &&
         !may_be_json(rest->substr(rest->find('\t') + 1));
}

bool is_after_text_key(std::string_view columns, std::size_t value) {
  constexpr std::size_t kShortest = 3;
  return value > kShortest && utf8::is_text(columns.substr(0, value));
}

bool is_doubtful_key(std::string_view columns, std::size_t value) {
  const std::string_view payload = columns.substr(value);
  if (may_be_json(trim(payload)) || has_prefix(payload) || utf8::is_text(columns) ||
      find_value_after_binary_key(columns))
    return false;
  const std::string_view name = columns.substr(0, columns.find_first_of(":\t"));
  return name.empty() || !utf8::is_text(name) || name.find('\r') != std::string_view::npos;
}

}  // namespace ep::formats

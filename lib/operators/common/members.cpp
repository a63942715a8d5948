#include "operators/common/members.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/stream/reserved.hpp"
#include "sql/compiler/path_parser.hpp"

namespace ep::operators {

std::string parse_any_name(std::string_view label, std::string_view text) {
  text = trim(text);
  if (text.empty()) throw UsageError{fmt::format("{}: a name is missing", label)};
  if (!utf8::is_valid(text)) throw UsageError{fmt::format("{}: not UTF-8: {}", label, excerpt(text))};
  if (!text.starts_with('`')) return std::string{text};
  const json::Path path = sql::parse_path(label, text);
  if (path.size() > 1) {
    throw UsageError{fmt::format("{}: needs a name, not a path: {}", label, excerpt(text))};
  }
  return path.front().name;
}

void refuse_nested_name(std::string_view label, std::string_view text) {
  text = trim(text);
  if (text.starts_with('`') || text.find('.') == std::string_view::npos) return;
  throw UsageError{
      fmt::format("{0}: needs a name, not a path: {1}; nest it afterwards with ep-transform, "
                  "or write `{1}` for a name with a dot",
                  label, excerpt(text))};
}

std::string parse_name(std::string_view label, std::string_view text) {
  refuse_nested_name(label, text);
  return parse_any_name(label, text);
}

std::string expression_for(const json::Path& path) {
  const std::string first = json::to_string({path.front()});
  const std::string rest = json::to_string(path).substr(first.size());
  return first.starts_with('`') ? first + rest : fmt::format("`{}`{}", first, rest);
}

void refuse_reserved_name(std::string_view label, std::string_view name) {
  if (is_reserved_name(name)) {
    throw UsageError{fmt::format("{}: the name {} is reserved for the stream itself", label, name)};
  }
}

MemberName::MemberName(std::string_view label, std::string name)
    : name_(std::move(name)), text_(',' + json::quote(name_) + ':') {
  refuse_reserved_name(label, name_);
}

void reopen(Buffer& out, std::string_view object) {
  out.clear();
  out.append(trim(object.substr(0, object.rfind('}'))));
  if (out.empty()) out.push_back('{');
}

}  // namespace ep::operators

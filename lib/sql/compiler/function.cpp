#include "sql/compiler/function.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ep::sql {

std::span<const Parameter> Function::declared_parameters() const {
  const auto is_unused = [](const Parameter& parameter) { return parameter.name.empty(); };
  return {std::begin(parameters), std::find_if(std::begin(parameters), std::end(parameters), is_unused)};
}

const Parameter& Function::parameter_at(std::size_t index) const {
  const std::span<const Parameter> declared = declared_parameters();
  return declared[std::min(index, declared.size() - 1)];
}

std::string usage_of(const Function& function) {
  if (!function.syntax.empty()) return std::string{function.syntax};
  std::string list;
  std::string closers;
  for (const Parameter& parameter : function.declared_parameters()) {
    const bool first = list.empty();
    if (parameter.presence != kRequired) {
      list += first ? "[" : " [";
      closers += ']';
    }
    list += fmt::format("{}{}{}", first ? "" : ", ", parameter.name,
                        parameter.presence == kRepeated ? "..." : "");
  }
  const std::string usage = fmt::format("{}({}{})", function.name, list, closers);
  return function.alias.empty() ? usage : fmt::format("{}\n{}({}{})", usage, function.alias, list, closers);
}

}  // namespace ep::sql

#include "core/json/path.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::json {
namespace {

std::string spell(const std::string& name) {
  if (!name.empty() && !is_digit(name.front()) && std::all_of(name.begin(), name.end(), is_name_part)) {
    return name;
  }
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

}  // namespace

std::string to_string(const Path& path) {
  std::string text;
  for (const Step& step : path) {
    if (step.kind == Step::Kind::kMember) {
      if (!text.empty()) text += '.';
      text += spell(step.name);
    } else {
      text += '[';
      if (step.kind == Step::Kind::kElement) text += std::to_string(step.index);
      text += ']';
    }
  }
  return text;
}

}  // namespace ep::json

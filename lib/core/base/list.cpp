#include "core/base/list.hpp"

#include "core/base/text.hpp"

namespace ep {

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  bool quoted = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i] == '`') quoted = !quoted;
    if (list[i] != ',' || quoted) continue;
    items.push_back(trim(list.substr(begin, i - begin)));
    begin = i + 1;
  }
  items.push_back(trim(list.substr(begin)));
  return items;
}

}  // namespace ep

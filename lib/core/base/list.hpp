// Lists as they are typed on a command line.
#pragma once

#include <string_view>
#include <vector>

namespace ep {

// The items of "a,b,c", trimmed. A comma between backticks does not count.
std::vector<std::string_view> split_list(std::string_view list);

}  // namespace ep

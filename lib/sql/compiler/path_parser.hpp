// The PATH of an option. It has the tokens of an expression, and a grammar of its own.
#pragma once

#include <string_view>

#include "core/json/path.hpp"

namespace ep::sql {

// `customer.name`, `items[1].sku`, `items[].sku`, with backticks where needed. Throws UsageError.
json::Path parse_path(std::string_view label, std::string_view text);

}  // namespace ep::sql

// The built-in functions as a whole, and their documentation.
#pragma once

#include <string>
#include <string_view>

#include "sql/compiler/language.hpp"

namespace ep::functions {

// Throws UsageError for an unknown zone.
sql::Language standard_language(std::string_view zone = "UTC");

// Each of these ends with a newline.
std::string list_functions();
// Throws UsageError, with a suggestion, for an unknown name.
std::string help_function(std::string_view name);
// Markdown: a `#` section for each family.
std::string function_reference();
std::string aggregate_reference();

}  // namespace ep::functions

// Tells from the first rows of a table whether its numbers have a decimal point or a decimal comma.
#pragma once

#include <span>
#include <string>

#include "connect/formats/table/layout.hpp"
#include "connect/formats/table/sample.hpp"

namespace ep::formats {

// Sets the mark of each column of `layout`. `header` may be null.
void find_decimal_marks(std::span<const SampleRow> rows, const SampleRow* header, TableLayout& layout);

// A number such as 1.200 among whole ones, if no other shows what the point means. Otherwise empty.
std::string find_ambiguous_number(std::span<const SampleRow> rows);

}  // namespace ep::formats

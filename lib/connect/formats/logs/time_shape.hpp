// Tells a time that cannot be read from text that is none, such as a duration in a line of a stack trace.
#pragma once

#include <string_view>

namespace ep::formats {

// Whether `text` starts with a date and a time of day, in whatever language or order.
bool has_shape_of_time(std::string_view text);

}  // namespace ep::formats

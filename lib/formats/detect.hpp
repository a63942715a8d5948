// Tells from the first bytes of an input which reader it needs.
#pragma once

#include <optional>
#include <string_view>

namespace ep::formats {

enum class Family { kJson, kText, kConsole, kAvro };

// Returns nothing if it must see more than `head`, which it never does once that `is_all`. Throws a Failure
// that says what the input called `name` seems to be, if it is nothing that we read.
std::optional<Family> detect_family(std::string_view head, bool is_all, std::string_view name);

}  // namespace ep::formats

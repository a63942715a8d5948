// Tells from the first bytes of an input which reader it needs.
#pragma once

#include <optional>
#include <string_view>

#include "connect/formats/input.hpp"
#include "core/base/size.hpp"

namespace ep::formats {

// How much of an input may be looked at to tell its format.
inline constexpr std::size_t kMostHeadBytes = 256 * kKiB;

enum class Family { kJson, kText, kConsole, kAvro };

// `rest` is what reading on has just given. Returns nothing if it must see more than `head`. Throws a Failure
// that says what the input called `name` seems to be, if it is nothing that we read.
std::optional<Family> detect_family(std::string_view head, Status rest, std::string_view name);

// Whether it has control characters that no text has.
bool is_binary(std::string_view text);

}  // namespace ep::formats

// A path such as log.level also finds the key "log.level", if nothing is nested there. ECS, OpenTelemetry and
// Zeek all write such keys.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json/path.hpp"

namespace ep::json {

// The most names of a path that one key can stand for.
inline constexpr std::size_t kMostNamesInKey = 16;

// The raw value that `names` lead to in `raw`, or an empty view. Shorter keys are tried before longer ones.
std::string_view find_path(std::string_view raw, std::span<const std::string> names);

// Each way in which `raw` has a value at `path`, as a path whose names are the actual keys. The first is the
// one that find_path() takes. Past a `[]`, the elements may differ.
enum class Spellings { kPreferred, kAll };
std::vector<Path> find_spellings(std::string_view raw, const Path& path, Spellings wanted);

}  // namespace ep::json

// Amounts of memory as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ep {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// Reads "4096", "64K", "64MiB" or "1.5GB"; every unit is a power of 1024. Throws UsageError.
std::uint64_t parse_size(std::string_view text);

// Rounded, for messages: "512 B", "64 MiB", "1.5 GiB".
std::string format_size(std::uint64_t bytes);

}  // namespace ep

// How much of the machine this process may use, which in a container is less than the machine has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ep::io {

// The cores in the affinity mask, or the cgroup's CPU quota, rounded up, if that is less. One at least.
// `root` stands for "/" in tests.
std::size_t usable_cores(const std::string& root = "");

// The machine's memory in bytes, or the cgroup's limit if that is less.
std::uint64_t usable_memory(const std::string& root = "");

}  // namespace ep::io

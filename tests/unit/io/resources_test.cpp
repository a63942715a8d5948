#include "connect/io/resources.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "support/catch.hpp"

namespace ep::io {
namespace {

// The cores and the memory that a process may use, on a machine with these files.
std::pair<std::size_t, std::uint64_t> usable(const std::map<std::string, std::string>& files) {
  std::string root = std::filesystem::temp_directory_path() / "ep-resources-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = root + name;
    create_directories(path.parent_path());
    std::ofstream{path} << text;
  }
  const std::pair found{usable_cores(root), usable_memory(root)};
  std::filesystem::remove_all(root);
  return found;
}

TEST_CASE("the tightest limit of a cgroup and its ancestors counts") {
  CHECK(usable({{"/proc/self/cgroup", "0::/pod/app\n"},
                {"/sys/fs/cgroup/pod/app/memory.max", "max\n"},
                {"/sys/fs/cgroup/pod/memory.max", "4096\n"},
                {"/sys/fs/cgroup/memory.max", "8192\n"},
                {"/sys/fs/cgroup/pod/app/cpu.max", "50000 100000\n"}}) ==
        std::pair<std::size_t, std::uint64_t>{1, 4096});
}

TEST_CASE("a container on cgroup version 1 sees its own group at the root") {
  CHECK(usable({{"/proc/self/cgroup", "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n"},
                {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"},
                {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
                {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) ==
        std::pair<std::size_t, std::uint64_t>{1, 4096});
}

TEST_CASE("a cgroup without limits changes nothing") {
  CHECK(usable({{"/proc/self/cgroup", "0::/\n1:cpu:/\n"},
                {"/sys/fs/cgroup/cpu.max", "max 100000\n"},
                {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == usable({}));
}

}  // namespace
}  // namespace ep::io

#include "host/flink/client_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "core/base/error.hpp"
#include "host/run/settings.hpp"

namespace ep::flink {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> java_command(bool hosts_cluster) {
  const fs::path jar =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share/ep/ep-flink.jar";
  if (!fs::exists(jar)) {
    throw UsageError{
        fmt::format("--flink needs {}; build ep on a machine that has JDK 17 and Maven", jar.string())};
  }
  const char* const flink = std::getenv("FLINK_HOME");
  if (flink == nullptr || !fs::is_directory(fs::path{flink} / "lib"))
    throw UsageError{
        "--flink needs FLINK_HOME to name the folder of a Flink 2 distribution, which holds lib/"};
  const char* const java = std::getenv("JAVA_HOME");
  // A mere client is mostly start-up, on which the optimising compiler's work would be wasted.
  return {java != nullptr ? fmt::format("{}/bin/java", java) : "java",
          hosts_cluster ? "-XX:+TieredCompilation" : "-XX:TieredStopAtLevel=1",
          "-Dorg.apache.logging.log4j.level=OFF",
          "--add-opens=java.base/java.lang=ALL-UNNAMED",
          "--add-opens=java.base/java.util=ALL-UNNAMED",
          "-cp",
          fmt::format("{}:{}/lib/*", jar.string(), flink),
          "ep.flink.Client",
          jar.string()};
}

// The end to read, and the end to write.
std::pair<io::File, io::File> open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_failure("cannot create a pipe");
  return {io::File{ends[0], "the pipe from Java"}, io::File{ends[1], "the pipe to Java"}};
}

}  // namespace

ClientProcess::ClientProcess(const std::string& job_spec, bool hosts_cluster) {
  std::vector<std::string> words = java_command(hosts_cluster);
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  auto [its_input, commands] = open_pipe();
  auto [frames, its_output] = open_pipe();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, its_input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, its_output.descriptor(), STDOUT_FILENO);
  // In a session of its own, it outlives Ctrl-C for long enough to take a savepoint.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw UsageError{"--flink needs Java 17 or later, on the PATH or in JAVA_HOME"};

  its_input.close();
  frames_.emplace(std::move(frames));
  commands_.emplace(std::move(commands)).write(job_spec);
}

ClientProcess::~ClientProcess() {
  commands_.reset();
  frames_.reset();
  if (pid_ > 0) wait();
}

void ClientProcess::stop() { commands_.value().write("stop\n"); }

int ClientProcess::wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : run::kExitFailed;
}

}  // namespace ep::flink

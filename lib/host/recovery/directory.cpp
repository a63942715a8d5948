#include "host/recovery/directory.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "host/recovery/names.hpp"

namespace ep::recovery {
namespace {

constexpr std::string_view kWithOffsets = "with offsets";

// As the XDG Base Directory Specification has it. A service may have no HOME.
std::string user_state_directory() {
  const auto is_absolute = [](const char* path) { return path != nullptr && *path == '/'; };
  if (const char* state = std::getenv("XDG_STATE_HOME"); is_absolute(state)) return state;
  const char* home = std::getenv("HOME");
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 4 * kKiB> texts;
  if (!is_absolute(home) && getpwuid_r(geteuid(), &user, texts.data(), texts.size(), &found) == 0) {
    home = user.pw_dir;
  }
  if (!is_absolute(home)) throw Failure{"there is no home to keep checkpoints in: export EP_CHECKPOINT=DIR"};
  return std::string{home} + "/.local/state";
}

}  // namespace

std::optional<Delivered> Delivered::read(const Folder& sink) {
  const std::vector<std::string> lines = sink.read_lines(kDeliveredFile);
  if (lines.empty()) return std::nullopt;
  const std::int64_t id = std::max<std::int64_t>(parse_integer(lines.front()).value_or(0), 0);
  return Delivered{static_cast<std::uint64_t>(id), lines.back() == kWithOffsets};
}

void Delivered::write(const Folder& sink) const {
  sink.write_file(kDeliveredFile, has_offsets ? fmt::format("{}\n{}", id, kWithOffsets) : std::to_string(id));
}

bool Pipeline::Sink::is_relay() const { return folder.name().starts_with(kRelayCommand); }

bool Pipeline::supersedes(const Sink& sink) const {
  return sink.is_relay() && std::ranges::any_of(sinks, [&](const Sink& other) {
           const auto feeds_other = [&](const std::string& name) {
             return std::ranges::count(other.upstream, name) > 0;
           };
           return std::ranges::all_of(sink.upstream, feeds_other) &&
                  (!other.is_relay() || other.upstream.size() > sink.upstream.size());
         });
}

bool Pipeline::has_relay() const { return std::ranges::any_of(sinks, &Sink::is_relay); }

Directory Directory::automatic() { return {user_state_directory() + "/ep/checkpoints", true}; }

std::vector<Folder> Directory::participants() const {
  std::vector<Folder> found;
  for (const std::string& name : root_.file_names()) {
    if (name.starts_with("ep-") && !folder(name).ids().empty()) found.push_back(folder(name));
  }
  return found;
}

Pipeline Directory::pipeline_of(const std::string& participant) const {
  std::vector<Pipeline::Sink> others;
  for (const std::string& name : root_.file_names()) {
    const Folder candidate = folder(name);
    if (candidate.has(kUpstreamFile)) others.push_back({candidate, candidate.read_lines(kUpstreamFile)});
  }
  Pipeline pipeline{.participants = {participant}};
  const auto is_known = [&](const std::string& name) { return pipeline.participants.contains(name); };
  const auto belongs = [&](const Pipeline::Sink& sink) {
    return !is_automatic_ || is_known(sink.folder.name()) || std::ranges::any_of(sink.upstream, is_known);
  };
  for (auto sink = std::ranges::find_if(others, belongs); sink != others.end();
       sink = std::ranges::find_if(others, belongs)) {
    pipeline.participants.insert(sink->folder.name());
    pipeline.participants.insert(sink->upstream.begin(), sink->upstream.end());
    pipeline.sinks.push_back(std::move(*sink));
    others.erase(sink);
  }
  std::erase_if(pipeline.sinks,
                [all = pipeline](const Pipeline::Sink& sink) { return all.supersedes(sink); });
  return pipeline;
}

std::uint64_t Directory::newest_complete(const Pipeline& pipeline) const {
  std::optional<std::uint64_t> complete;
  for (const Pipeline::Sink& sink : pipeline.sinks) {
    const std::vector<std::uint64_t> saved = sink.folder.ids();
    if (saved.empty()) return 0;
    std::uint64_t id = saved.back();
    for (const std::string& name : sink.upstream) id = std::min(id, folder(name).saved_up_to());
    // The sink's oldest checkpoint was complete once. A participant that has lost it will report the damage.
    id = std::max(id, saved.front());
    complete = std::min(complete.value_or(id), id);
  }
  return complete.value_or(0);
}

std::uint64_t Directory::prune(const Pipeline& pipeline) const {
  const std::uint64_t complete = newest_complete(pipeline);
  // A participant's newest file can be seen a moment before its name is durable.
  for (const std::string& name : pipeline.participants) io::sync_folder(folder(name).path());
  const std::uint64_t kept = pipeline.has_relay() ? std::min(complete, kKeptForLateSink) : 0;
  for (const std::string& name : pipeline.participants) folder(name).prune(complete - kept);
  return complete;
}

void fail_as_in_use(const Directory& directory) {
  if (directory.is_automatic()) {
    throw Failure{
        "another pipeline with the same source and group is running. (If both are meant to run, give one "
        "source a --checkpoint-name.)"};
  }
  throw Failure{fmt::format(
      "the checkpoint directory {} is in use by another pipeline; each needs its own. (If one pipeline holds "
      "the same command twice, give one of them a --checkpoint-name.)",
      printable(directory.path()))};
}

}  // namespace ep::recovery

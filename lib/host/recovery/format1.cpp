#include "host/recovery/format1.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "host/recovery/names.hpp"

namespace ep::recovery::format1 {
namespace {

// Each keeps the old behaviour or has no bearing on it, and so fits the old state.
bool is_upgrade_step(const std::string& tool, const OptionUse& option) {
  constexpr std::array kSteps{"ep-detect --after-match skip", "ep-throttle --cardinality 1000",
                              "ep-throttle --clock wall",     "ep-summarize --clock wall",
                              "ep-sink --time-as event_time", "ep-sink --key NULL",
                              "ep-source --format avro",      "ep-source --format avro-registry"};
  return option.name == "--lateness" ||
         std::ranges::count(kSteps,
                            fmt::format("{} {} {}", tool, option.name, fmt::join(option.values, " "))) > 0;
}

}  // namespace

std::vector<std::string> spell_command(const std::string& tool, std::span<const std::string> arguments,
                                       std::vector<OptionUse> options) {
  // The options that are named here had other traits in format 1.
  std::erase_if(options, [](const OptionUse& option) {
    return option.is_ignored && option.name != "--lateness" && option.name != "--header";
  });
  std::ranges::stable_sort(options, {}, [](const OptionUse& option) {
    return option.is_repeatable && option.name != "--topic" ? "" : option.name;
  });
  std::vector<std::vector<OptionUse>> variants(1);
  for (const OptionUse& option : options) {
    const std::size_t count = variants.size();
    if (is_upgrade_step(tool, option)) {
      variants.resize(2 * count);
      std::copy_n(variants.data(), count, &variants[count]);
    }
    for (std::vector<OptionUse>& variant : std::span{variants}.first(count)) variant.push_back(option);
  }
  std::vector<std::string> spellings;
  spellings.reserve(variants.size());
  for (const std::vector<OptionUse>& variant : variants)
    spellings.push_back(join_command(tool, arguments, variant));
  return spellings;
}

Folder find_folder(const Directory& directory, const Options& options, const std::string& upstream) {
  const std::string name = participant_name(options.command, upstream);
  const std::string alias = name + ".alias";
  if (!directory.folder(name).ids().empty()) return directory.folder(name);
  if (const auto target = directory.root().read_lines(alias); !target.empty())
    return directory.folder(target[0]);

  for (const std::string& spelling : options.spellings) {
    Folder spelled = directory.folder(participant_name(spelling, upstream));
    // Even an empty one counts: a sink behind it may have saved the length of its file.
    if (!spelled.exists()) continue;
    if (spelled.name() == name) break;
    const Lock everything = directory.root().wait_for_lock();
    if (const std::optional<Checkpoint> newest = spelled.read_newest(); newest && newest->version > 1)
      continue;
    directory.root().write_file(alias, spelled.name() + '\n');
    return spelled;
  }
  return directory.folder(name);
}

// A tool of format 1 saved before it passed a barrier on. So a sink need list only its sources, which is what
// its checkpoints hold in the place of the participants.
void migrate(const Directory& directory) {
  for (const Folder& folder : directory.participants()) {
    const bool is_sink = folder.name().starts_with("ep-sink-");
    if (is_sink && !folder.has(kUpstreamFile)) {
      folder.write_file(kUpstreamFile,
                        fmt::format("{}\n", fmt::join(folder.read_newest()->participants, "\n")));
    }
    chmod(folder.path().c_str(), 0700);
  }
}

}  // namespace ep::recovery::format1

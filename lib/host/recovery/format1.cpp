#include "host/recovery/format1.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>

#include "host/recovery/names.hpp"

namespace ep::recovery::format1 {

std::string spell_command(const std::string& tool, std::span<const std::string> arguments,
                          std::vector<OptionUse> options) {
  // The options that are named here had other traits in format 1.
  std::erase_if(options, [](const OptionUse& option) {
    return option.is_ignored && option.name != "--lateness" && option.name != "--header";
  });
  std::ranges::stable_sort(options, {}, [](const OptionUse& option) {
    return option.is_repeatable && option.name != "--topic" ? "" : option.name;
  });
  return join_command(tool, arguments, options);
}

Folder find_folder(const Directory& directory, const Options& options, const std::string& upstream) {
  const std::string name = participant_name(options.command, upstream);
  const std::string alias = name + ".alias";
  if (!directory.folder(name).ids().empty()) return directory.folder(name);
  if (const auto target = directory.root().read_lines(alias); !target.empty())
    return directory.folder(target[0]);

  Folder spelled = directory.folder(participant_name(options.spelled_command, upstream));
  // Even an empty one counts: a sink behind it may have saved the length of its file.
  if (spelled.name() == name || !spelled.exists()) return directory.folder(name);
  const Lock everything = directory.root().wait_for_lock();
  directory.root().write_file(alias, spelled.name() + '\n');
  return spelled;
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

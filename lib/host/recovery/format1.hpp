// Migrates a checkpoint directory of format 1. The state inside its files is migrated by those who read it.
#pragma once

#include <string>

#include "host/recovery/command.hpp"
#include "host/recovery/directory.hpp"
#include "host/recovery/options.hpp"

namespace ep::recovery::format1 {

// Options::spellings, for options in the order given: the command as it is, and without the options that
// ep-changes(7) says to add at the upgrade.
std::vector<std::string> spell_command(const std::string& tool, std::span<const std::string> arguments,
                                       std::vector<OptionUse> options);

// The participant's folder. Format 1 named it after the spelling of the command, and the names of all later
// tools depend on that name. So such a folder keeps its name, and an alias file leads to it from the new one.
Folder find_folder(const Directory& directory, const Options& options, const std::string& upstream);

// Gives the sinks of format 1, which were known by their names alone, the file that marks a sink now, and
// closes all folders to other users. The caller holds the root's lock.
void migrate(const Directory& directory);

}  // namespace ep::recovery::format1

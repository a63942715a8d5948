// Finds out what the programs before this one in a pipeline are reading. Unlike a note, this also works for
// programs that are not ours, such as cat and jq, but only while they run.
#pragma once

#include <set>
#include <string>

#include "connect/io/overlap.hpp"

namespace ep::io {

// The regular files that are open for reading in the writers of `pipes`, in their own writers, and so on.
FileIds files_read_upstream(std::set<std::string> pipes);

}  // namespace ep::io

// Look-ups in a file, which is read again when it changes under a live stream.
#pragma once

#include <memory>

#include "connect/lookup/lookup.hpp"
#include "connect/lookup/table_reader.hpp"

namespace ep::lookup {

// Reads the file. Throws UsageError if it cannot serve as a table.
std::unique_ptr<Lookup> open_table(const TableOptions& options, Warn warn);

}  // namespace ep::lookup

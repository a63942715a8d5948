// Earlier times settle the year of a later one, and which is meant of an hour that the clocks repeat. The
// first time of a file has none before it, so this looks at those after it, and at the other files.
#pragma once

#include <memory>
#include <span>

#include "connect/source/input_file.hpp"

namespace ep::source {

// Before any of them is read. A failure is left for the run to report.
void settle_first_times(std::span<const std::unique_ptr<InputFile>> files, EventMaker& maker,
                        FeedListener& listener);

}  // namespace ep::source

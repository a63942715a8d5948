// The migrations of ep-batch, ep-merge, ep-summarize and ep-throttle. Their arguments are the options that
// decided what format 1 held.
#pragma once

#include "host/migration/migration.hpp"

namespace ep::migration {

Migration batch();
Migration merge();
Migration sorted_merge();
Migration summarize(std::size_t values, std::size_t merged_objects, std::optional<Duration> expire);
Migration throttle(bool has_classes, bool has_cardinality, Duration per);

}  // namespace ep::migration

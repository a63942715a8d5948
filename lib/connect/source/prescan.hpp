// Reads through a regular file before the run proper, to learn its event times and its partitions.
#pragma once

#include <functional>

#include "connect/formats/file_reader.hpp"
#include "connect/source/events/event_maker.hpp"
#include "connect/source/file_bytes.hpp"
#include "connect/source/partitions.hpp"
#include "connect/source/watermark_plan.hpp"
#include "core/engine/thread_pool.hpp"

namespace ep::source {

struct PrescanOptions {
  bool for_times = false;
  bool for_partitions = false;
  bool in_saved_streams = false;
  std::size_t most_steps = 0;
  formats::ReadOptions reading;
  // Is told now and then how many of the file's bytes are done.
  std::function<void(std::uint64_t)> on_progress;
};

struct PrescanResult {
  WatermarkPlan plan;
  Partitions partitions;
  bool is_torn = false;  // The last line is incomplete. The plan allows for that.
  bool is_cut = false;   // Any amount is missing: the file is cut off, or is a stream that was stopped.
  bool has_reversed_ties = false;  // It runs from newest to oldest, and some events share their time.
};

// Reads no further than it must, nor once a stop is requested. A file that fails is left for the run to
// report, which will fail there too. The result does not depend on the size of `pool`.
PrescanResult prescan(const io::File& file, Extent extent, EventMaker& maker, const PrescanOptions& options,
                      ThreadPool& pool);

}  // namespace ep::source

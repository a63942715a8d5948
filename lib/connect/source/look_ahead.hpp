// Reads through a regular file before the run proper, to learn what lies ahead in it.
#pragma once

#include <functional>

#include "connect/formats/file_reader.hpp"
#include "connect/source/events/event_maker.hpp"
#include "connect/source/file_bytes.hpp"
#include "connect/source/partitions.hpp"
#include "connect/source/watermark_plan.hpp"

namespace ep::source {

struct LookAhead {
  bool for_times = false;
  bool for_partitions = false;
  bool in_saved_streams = false;
  std::size_t most_steps = 0;
  formats::ReadOptions reading;
  // Is told now and then how many of the file's bytes are done.
  std::function<void(std::uint64_t)> on_progress;
};

struct Outlook {
  WatermarkPlan forecast;
  Partitions partitions;
  bool is_cut = false;  // Cut off, or a stream that was stopped.
};

// Reads no further than it must, nor once a stop is requested. A file that fails is left for the run to
// report, which will fail there too.
Outlook look_ahead(const io::File& file, Extent extent, EventMaker& maker, const LookAhead& wanted);

}  // namespace ep::source

#include "host/migration/migration.hpp"

namespace ep::migration {

void KeyedSnapshot::read_watermarks(StateReader& old) {
  const std::string saved{take_bytes(old, [](StateReader& in) { Watermarks{}.restore(in); })};
  const std::string twice = saved + saved;
  StateReader in{twice, old.version()};
  progress.gate.restore(in);
  progress.written = progress.gate.watermark();
}

std::uint64_t KeyedSnapshot::next_sequence(std::size_t input) {
  if (input >= progress.sequences.size()) StateReader::fail();
  return progress.sequences[input]++;
}

void KeyedSnapshot::put_arrival(std::string_view key, EventTime time, std::size_t input,
                                std::string_view payload) {
  StateWriter flagged;
  flagged.flag(false);  // It was not late.
  flagged.buffer().append(payload);
  changes.put_arrival(key, {time, next_sequence(input)}, flagged.bytes());
}

void KeyedSnapshot::finish(StateWriter& state) {
  changes.flush();
  progress.segment_bytes = changes.bytes();
  progress.clock = std::max(progress.clock, progress.newest);
  progress.save(state);
  state.number(0);  // No results wait for delivery.
}

}  // namespace ep::migration

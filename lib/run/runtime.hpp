// What every running tool has: its outputs, its rejected records, its counters and its exit status.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "run/destination.hpp"
#include "run/settings.hpp"
#include "stream/operator.hpp"

namespace ep::run {

struct Rejection {
  std::string_view cause;
  std::string_view input;
  // From 1. Where lines mean nothing, 0, and `offset` holds a byte offset or a Kafka offset.
  std::uint64_t line = 0;
  std::optional<std::uint64_t> offset;
  std::string_view record;  // The original bytes.
};

class Runtime final : public Output {
 public:
  // Opens the side outputs and --errors. Without `main`, the stream goes to stdout.
  explicit Runtime(const Settings& settings, std::unique_ptr<Destination> main = nullptr);
  ~Runtime() override;

  // Before any record. `start` is nothing for plain JSON Lines.
  void begin(const std::optional<Control>& start);

  using Output::event;
  void event(const Event& event, Port port) override;
  void watermark(EventTime time) override;
  void idle(EventTime time) override;
  void late(const Event& event, Duration behind) override;
  void reject(const Event& event, std::string_view cause) override;
  void warn(std::string_view message) override;

  // Throws Failure under --strict.
  void reject(const Rejection& rejection);
  // To every output. A checkpoint is flushed at once.
  void control(const Control& control);

  // Counts the records read, whether they become events or are rejected.
  void count_input(std::uint64_t records = 1);
  // Records discarded so far: the `lost` of the `end` record. Add those of upstream and of a resumed run.
  std::uint64_t lost() const;
  void add_lost(std::uint64_t records);
  // `report` adds the tool's own counters to --stats.
  void on_stats(std::function<void(Stats&)> report);

  // Call between blocks of work: writes --stats-every when it is due.
  void tick(ProcessingTime now);
  void flush();
  // Returns the index of a descriptor that can be read. If none can, flushes and waits for one. Returns
  // nothing when `deadline` comes, and once when a stop is requested. Throws io::StdoutClosed even while all
  // is silent.
  std::optional<std::size_t> wait(std::span<const int> descriptors, std::optional<ProcessingTime> deadline);

  // Writes `end` (unless cut), closes the outputs, prints totals, and returns the exit status. If an
  // exception gets here first, the destructor still writes out what is buffered, without `end`.
  int finish(Ending ending);
};

}  // namespace ep::run

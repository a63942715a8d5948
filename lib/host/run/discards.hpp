// The records that a tool does not process: rejected and late ones. Each is counted, the first few are
// reported, and any that no file keeps is lost, which the exit status shows.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/stream/control.hpp"
#include "core/stream/event.hpp"
#include "host/run/errors_file.hpp"
#include "host/run/settings.hpp"

namespace ep::run {

struct Rejection {
  std::string_view cause;
  std::string_view input;
  // From 1. Where lines mean nothing, 0, and `offset` holds a byte offset or a Kafka offset.
  std::uint64_t line = 0;
  std::optional<std::uint64_t> offset;
  std::string_view record;  // The original bytes.
  std::uint64_t count = 1;  // Of the records in them, where damage keeps those from being told apart.
};

class Discards {
 public:
  explicit Discards(const Settings& settings) : settings_(settings) {}

  // Opens --errors.
  void open();
  void activate(const std::optional<Control>& start, bool shares_errors_file);

  // Throws Failure under --strict.
  void reject(const Rejection& rejection);
  // `needed` is the source's --lateness that would have kept the event.
  void count_late(const Event& event, std::string_view input, Duration behind, Duration needed);

  void flush();
  // Reports the totals, and closes --errors.
  void close();
  // For the very end of a tool that may share --errors with others: see ErrorsFile.
  void wait_for_others() const;

  std::uint64_t rejected() const { return rejected_; }
  std::uint64_t late() const { return late_; }
  std::uint64_t lost() const { return (errors_ ? 0 : rejected_) + (settings_.late_path ? 0 : late_); }

 private:
  void keep(const Rejection& rejection);
  void write_errors(void (io::Writer::*step)());

  const Settings& settings_;
  std::optional<ErrorsFile> errors_;
  bool errors_failed_ = false;
  std::uint64_t rejections_ = 0;
  std::uint64_t rejected_ = 0;  // Records.
  std::uint64_t late_ = 0;
  Duration lateness_needed_{};
};

}  // namespace ep::run

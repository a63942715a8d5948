// Reads the messages of one input in one family of formats.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "connect/formats/input.hpp"
#include "connect/formats/message.hpp"
#include "core/base/size.hpp"
#include "core/base/state.hpp"
#include "core/json/limits.hpp"
#include "core/json/validate.hpp"

namespace ep::formats {

struct TableLayout;

class Reader {
 public:
  virtual ~Reader() = default;

  // Sets only the fields that its format can have. If a plain file ends in the middle of a line, that line
  // comes last, with the problem kCutOff. Any other input that is cut off throws Failure after its last
  // message.
  virtual Status next(Message& message) = 0;
  // A quicker way to read on, right after a message. Takes as many further ones as have been read already and
  // differ from it only in being the next lines. Returns their number. They lie in one piece, and die with
  // it.
  virtual std::size_t following_lines(std::span<std::string_view> /*lines*/) { return 0; }

  // For people: "JSON Lines", "kcat". It may be a guess until a message has had a payload.
  virtual std::string_view format() const = 0;
  virtual bool is_dump() const { return false; }
  // Null unless it reads a table, and has found its columns.
  virtual const TableLayout* table() const { return nullptr; }
  // From now on, only the partitions of its messages are wanted.
  virtual void skip_payloads() {}

  // Whether it stands between two lines, and could read on from any later line that starts a record.
  virtual bool is_between_lines() const { return false; }
  // If so: goes on at such a line. Line numbers mean nothing from then on.
  virtual void jump_to_line(std::uint64_t /*offset*/) {}

  // For a new reader, if the lines before this one have been consumed already.
  virtual void count_lines_from(std::uint64_t /*line*/) {}

  // The position after the last message. Restore before reading.
  virtual void save(StateWriter& out) const = 0;
  virtual void restore(StateReader& in) = 0;
};

// A record past --max-record is stepped over without being held. This much of it goes to --errors.
inline constexpr std::size_t kKeptOfLongRecord = 64 * kKiB;
inline constexpr std::string_view kTooLong = "the record is longer than --max-record";
inline constexpr std::string_view kCutOff = "the input ends in the middle of this record";

// Whether a line is what a Kafka client says about its work, which `2>&1` mixes into a dump.
inline bool is_chatter(std::string_view line) {
  if (line.starts_with('{')) return false;
  return line.starts_with("% Reached end of topic ") || line.starts_with("% Auto-selecting ") ||
         line.starts_with("Processed a total of ") ||
         line.starts_with("The consumer rebalance protocol (KIP-848) ") ||
         ((line.starts_with("Option --") || line.starts_with("Warning: --")) &&
          line.find(" is deprecated ") != std::string_view::npos);
}

}  // namespace ep::formats

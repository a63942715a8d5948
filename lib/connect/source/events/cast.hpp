// --cast: gives a property the type that its producer should have given it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connect/source/events/options.hpp"
#include "connect/source/events/time_readers.hpp"
#include "sql/value/value.hpp"

namespace ep::source {

class Cast {
 public:
  // Throws UsageError for an unknown type.
  Cast(CastOption option, const EventOptions& options);

  // Appends null for a value that does not convert. `input` is where it was read.
  void apply(Buffer& out, std::string_view raw, std::string_view input);

  std::uint64_t failures() const { return failures_; }
  // "--cast n=integer: 2 values did not convert and became null, such as "x""
  std::string failure_report() const;

  // Returns whether later values could still tell in which order the input writes day and month.
  bool learn_date_order(std::string_view raw, std::string_view input);
  bool depends_on_order() const { return is_timestamp() && times_.depends_on_order(); }

  // What the times of each input have shown so far.
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  bool is_timestamp() const { return type_ == Type::kTimestamp || type_ == Type::kTimestampLtz; }
  bool convert(Buffer& out, std::string_view raw, std::string_view input);
  std::optional<Value> to_number(std::string_view text);
  std::optional<Value> to_timestamp(std::string_view text, std::string_view input);

  CastOption option_;
  Type type_;
  calendar::Zone zone_;
  bool has_year_;
  TimeReaders times_;
  std::optional<TimeReaders> formatted_times_;  // For those that --time-format describes.
  Arena arena_;
  Buffer scratch_;
  std::uint64_t failures_ = 0;
  std::string first_failure_;
};

}  // namespace ep::source

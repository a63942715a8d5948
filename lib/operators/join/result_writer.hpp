// Makes the results of a join, {"LEFT":{...},"RIGHT":{...}}, and counts them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/engine/keyed_operator.hpp"
#include "operators/common/members.hpp"
#include "operators/join/options.hpp"

namespace ep::join {

inline EventTime floor_to_millisecond(EventTime time) {
  return std::chrono::floor<std::chrono::milliseconds>(time);
}

class ResultWriter {
 public:
  // Throws UsageError for a name that a result cannot have.
  explicit ResultWriter(const Options& options);

  // The objects are indexed by side. A pair has the time of the step.
  void write_pair(const std::array<std::string_view, 2>& objects, Step& step);
  // For a pair on which --where failed. `place` says where one of its events was read.
  void reject_pair(const std::array<std::string_view, 2>& objects, const Event& place, std::string_view cause,
                   Step& step);
  // `arrival` orders those that are written at one time.
  void write_unmatched(Side side, std::string_view object, Rank arrival, Step& step);

  void absorb(ResultWriter& replica);
  std::uint64_t undecided() const { return undecided_; }
  void report(Stats& stats) const;

 private:
  std::string_view make(const std::array<std::string_view, 2>& objects, Finality finality);

  const Options& options_;
  std::array<operators::MemberName, 2> names_;
  Buffer text_;
  std::uint64_t pairs_ = 0;
  std::uint64_t unmatched_ = 0;
  std::uint64_t undecided_ = 0;
};

}  // namespace ep::join

// A join that tries every pair, straight from the words of ep-join(1).
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "operators/join/options.hpp"

namespace ep::join::test {

struct Sample {
  std::string object;
  EventTime time;
  std::array<bool, 2> plays{};  // By side.
  std::optional<int> key;
  std::optional<int> value;
};

using Where = std::function<bool(const Sample& left, const Sample& right)>;

// A result's time in nanoseconds, a space and its object.
std::string describe_result(EventTime time, std::string_view object);

// `samples` are in order of time, and equals in order of arrival. The sides are called l and r, and --deleted
// is `v = 0`. The results are sorted.
std::vector<std::string> join_every_pair(const std::vector<Sample>& samples, const Options& options,
                                         const Where& where);

}  // namespace ep::join::test

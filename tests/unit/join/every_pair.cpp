#include "unit/join/every_pair.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ep::join::test {
namespace {

using namespace std::chrono_literals;

class EveryPair {
 public:
  EveryPair(const std::vector<Sample>& samples, const Options& options)
      : samples_(samples), options_(options) {}

  std::vector<std::string> run(const Where& where) {
    std::array<std::set<const Sample*>, 2> matched;
    for (const Sample& left : samples_) {
      for (const Sample& right : samples_) {
        if (!left.plays[kLeft] || !is_version_of(right, left) || is_deletion(right)) continue;
        if (!is_in_range(left, right) || !where(left, right)) continue;
        matched[kLeft].insert(&left);
        matched[kRight].insert(&right);
        if (options_.kind != Kind::kAnti)
          add(std::max(left.time, right.time), left.object, right.object, false);
      }
    }
    for (const Side side : kSides) {
      for (const Sample& sample : samples_) {
        if (!sample.plays[side] || !options_.is_outer(side) || matched[side].contains(&sample)) continue;
        if (side == kLeft || !is_deletion(sample)) add_unmatched(side, sample);
      }
    }
    std::ranges::sort(results_);
    return results_;
  }

 private:
  static bool is_version_of(const Sample& right, const Sample& keyed) {
    return right.plays[kRight] && right.key && right.key == keyed.key;
  }
  bool is_deletion(const Sample& right) const { return options_.deleted && right.value == 0; }

  const Sample* next_version(const Sample& right) const {
    for (const Sample& later : samples_) {
      if (&later > &right && is_version_of(later, right)) return &later;
    }
    return nullptr;
  }

  EventTime window_end(EventTime time) const {
    const Duration length = options_.tumble->duration;
    return time - (time.time_since_epoch() - options_.offset) % length + length;
  }

  bool is_in_range(const Sample& left, const Sample& right) const {
    if (options_.tumble) return window_end(left.time) == window_end(right.time);
    if (right.time > left.time + options_.after.value_or(0s)) return false;
    if (!options_.latest) return right.time >= left.time - options_.before.value_or(0s);
    const Sample* next = next_version(right);
    return (next == nullptr || next->time > left.time) &&
           (!options_.before || right.time >= left.time - *options_.before);
  }

  void add_unmatched(Side side, const Sample& sample) {
    const EventTime newest = samples_.back().time;
    EventTime due = sample.time + (side == kLeft ? options_.after : options_.before).value_or(0s);
    if (options_.tumble) due = window_end(sample.time) - 1ns;
    const Sample* replacement = options_.latest && side == kRight ? next_version(sample) : nullptr;
    if (options_.latest && side == kRight && !options_.before) due = kEndOfTime;
    if (options_.latest && !sample.key) due = sample.time;
    if (replacement != nullptr) due = std::min(due, replacement->time);
    const bool is_undecided =
        due >= newest && due > sample.time && (replacement == nullptr || replacement->time != due);
    const EventTime time = options_.tumble ? due + 1ns - 1ms : due == kEndOfTime ? newest : due;
    add(time, side == kLeft ? sample.object : "null", side == kRight ? sample.object : "null", is_undecided);
  }

  void add(EventTime time, const std::string& left, const std::string& right, bool is_undecided) {
    results_.push_back(describe_result(time, fmt::format(R"({{"l":{},"r":{}{}}})", left, right,
                                                         is_undecided ? R"(,"undecided":true)" : "")));
  }

  const std::vector<Sample>& samples_;
  const Options& options_;
  std::vector<std::string> results_;
};

}  // namespace

std::string describe_result(EventTime time, std::string_view object) {
  return fmt::format("{} {}", time.time_since_epoch().count(), object);
}

std::vector<std::string> join_every_pair(const std::vector<Sample>& samples, const Options& options,
                                         const Where& where) {
  return EveryPair{samples, options}.run(where);
}

}  // namespace ep::join::test

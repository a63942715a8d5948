#include "operators/detect/tie_watch.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/base/hash.hpp"
#include "operators/detect/pattern/explain.hpp"

namespace ep::detect {
namespace {

// A sample is enough, and it is not saved.
constexpr std::size_t kMostKeys = 1024;
// Clearing a set takes as long as the largest that it has been.
constexpr std::size_t kFewKeys = 8;
constexpr Duration kDay = std::chrono::days{1};

// Only there does a tie with the first event decide the match.
bool is_simple_absence(const pattern::Pattern& pattern) {
  return pattern.ends_in_absence() && pattern.nodes[pattern.root].terms == pattern::only(0) &&
         pattern.terms.front().least == 1;
}

std::uint64_t hash_of_start(std::string_view key, EventTime time) {
  return hash_bytes(key) + static_cast<std::uint64_t>(time.time_since_epoch().count());
}

}  // namespace

TieWatch::TieWatch(const pattern::Pattern& pattern, pattern::TermSet openers)
    : pattern_(pattern),
      openers_(openers),
      barred_(is_simple_absence(pattern) ? pattern.negated_terms() : 0) {}

void TieWatch::gather(std::string_view key, pattern::TermSet terms, EventTime time) {
  if ((terms & openers_) != 0) {
    if (time <= tied_until_ && tied_starts_.size() < kMostKeys && unused_.contains(hash_bytes(key)))
      tied_starts_.insert(hash_of_start(key, time));
    return;
  }
  if (!observes(terms)) return;
  if (std::exchange(time_of_unused_, time) != time) {
    if (unused_.size() > kFewKeys) {
      unused_ = {};
    } else {
      unused_.clear();
    }
    // A date reads as midnight, but stands for the whole day.
    are_all_dates_ = are_all_dates_ && time.time_since_epoch() % kDay == Duration{};
    tied_until_ = are_all_dates_ ? time + kDay - Duration{1} : time;
  }
  if (unused_.size() < kMostKeys) unused_.insert(hash_bytes(key));
}

void TieWatch::on_absence(std::string_view key, EventTime start) {
  if (tied_starts_.empty() || !tied_starts_.contains(hash_of_start(key, start))) return;
  has_alerted_ = true;
  barred_ = 0;
  tied_starts_ = {};
}

void TieWatch::absorb(const TieWatch& other) { has_alerted_ = has_alerted_ || other.has_alerted_; }

std::optional<std::string> TieWatch::take_warning() {
  if (!has_alerted_ || std::exchange(has_warned_, true)) return std::nullopt;
  return fmt::format(
      "warning: an absence was reported although {} of its key has the same time or date as the {}, since it "
      "was taken first; if it came later, name its file or input last, send both to one partition, or give a "
      "date the end of its day",
      list_types(pattern_, pattern_.negated_terms()), list_types(pattern_, openers_));
}

}  // namespace ep::detect

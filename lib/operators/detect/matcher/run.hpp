// Partial matches that have the same future, and so are stepped as one.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "operators/detect/matcher/automaton.hpp"
#include "operators/detect/matcher/start_set.hpp"

namespace ep::pattern {

inline constexpr double kNoFork = std::numeric_limits<double>::infinity();
// Copying or merging so many stretches of starts costs as much as a test of a condition.
inline constexpr std::size_t kStretchesPerTest = 4;

// Stands for the starts of the runs that an event has satisfied as a postponed reader: see links.cpp.
struct Link {
  Serial event = 0;
  TermId reader = 0;
};

struct Run {
  StateId state = kNoThreads;
  StartSet starts;
  std::string bindings;
  // The lowest hurdle that one of its forks has set for the next term: see StateBucket::take_satisfied(). It
  // only spares work, and is not saved.
  double lowest_hurdle = kNoFork;
  // If it waits for a postponed reader: the event from which it has done so.
  Serial since = 0;
  // If there are any, they tell its starts, and `starts` has those among others. They are in order.
  std::vector<Link> links;
  // Whether no other run has any of its starts. It only spares work, and is not saved.
  bool is_sole = false;

  // For a run in the same state.
  bool can_absorb(const Run& other) const {
    return since == other.since && links.empty() == other.links.empty() && bindings == other.bindings;
  }

  void absorb(Run&& other, Conditions& conditions) {
    conditions.count_tests(starts.absorb(std::move(other.starts)) / kStretchesPerTest);
    lowest_hurdle = kNoFork;
    is_sole = is_sole && other.is_sole;
    if (other.links.empty()) return;
    if (other.links.front().event < links.front().event) links.swap(other.links);
    const auto middle = links.insert(links.end(), other.links.begin(), other.links.end());
    const auto first = std::ranges::upper_bound(links.begin(), middle, middle->event, {}, &Link::event);
    std::ranges::inplace_merge(first, middle, links.end(), {}, &Link::event);
  }

  // Waits until half of them can go. The last one goes with the run.
  void drop_links_through(Serial event) {
    if (links[links.size() / 2].event > event) return;
    links.erase(links.begin(),
                std::ranges::upper_bound(links.begin(), links.end() - 1, event, {}, &Link::event));
  }
};

// Is shown a run that has the start whose window closes. Returns whether it wants to see others that cover as
// much.
using VisitExpiring = std::function<bool(Run&)>;

}  // namespace ep::pattern

// A slow and obvious matcher, written from ep-patterns(7): it tries every way to lay a pattern over events.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "operators/detect/pattern/syntax.hpp"

namespace ep::test {

// Conditions may compare `v`, `x.v`, PREV, COUNT(x), the FIRST, MAX or SUM of `x.v`, and whole numbers,
// joined by AND.
struct Happening {
  std::string types;  // A letter each.
  int time = 0;
  std::optional<int> v;
};

// The lesser of two layouts is the one to report: earlier occurrences take the earliest events, and as many
// as they can.
struct Placed {
  std::size_t event = 0;
  pattern::TermId term = 0;
  bool ends_term = false;
  std::size_t left_out = 0;  // The optional parts that could have come next and do not.

  auto operator<=>(const Placed&) const = default;
};

struct Found {
  std::vector<Placed> layout;
  int end = 0;
};

// `events` are those of one context, in order. Absences fire even if they are undecided. `after_match` is
// empty for the default.
std::vector<Found> brute_force(const pattern::Pattern& pattern, const std::vector<Happening>& events,
                               int within, std::string_view after_match);

// Stable. Clang finds the std::stable_sort of GCC 12 deprecated.
template <typename T, typename KeyOf>
void sort_by(std::vector<T>& items, KeyOf key_of) {
  std::multimap<decltype(key_of(items[0])), T> sorted;
  for (const T& item : items) sorted.emplace(key_of(item), item);
  items.clear();
  for (const auto& [key, item] : sorted) items.push_back(item);
}

}  // namespace ep::test

// The parts of an event that something depends on.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace ep::json {

// Each path leads through nested objects to a value, all of which is used. An empty one is the event itself.
struct Usage {
  using Names = std::vector<std::string>;

  static Usage whole() { return {{Names{}}}; }
  bool is_whole() const { return std::ranges::any_of(paths, &Names::empty); }
  void add(const Usage& other) { paths.insert(paths.end(), other.paths.begin(), other.paths.end()); }

  // What is used of the object that the event has under `name`.
  Usage inside(const std::string& name) const {
    if (is_whole()) return whole();
    Usage inner;
    for (const Names& path : paths) {
      if (path.front() == name) inner.paths.emplace_back(path.begin() + 1, path.end());
    }
    return inner;
  }

  std::vector<Names> paths;
};

}  // namespace ep::json

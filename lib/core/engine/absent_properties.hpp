// Notices a property that a tool reads and no event has, which is nearly always a misspelling.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/json/path.hpp"
#include "core/json/projection.hpp"

namespace ep {

class AbsentProperties {
 public:
  explicit AbsentProperties(const json::Projection& projection);

  // Returns whether the event is the first with some property. Costs next to nothing once all have been seen.
  bool observe(const json::Fields& fields) { return !absent_.empty() && look_for_absent(fields); }

  // A message for each property that is still absent, with the nearest name that was there. Each is given
  // once.
  std::vector<std::string> take_warnings();
  bool empty() const { return absent_.empty(); }
  bool has_warnings() const { return events_ > 0 && !absent_.empty(); }

 private:
  bool look_for_absent(const json::Fields& fields);
  bool is_in(const json::Fields& fields, json::Slot slot) const;
  void sample_paths(std::string_view raw, json::Path& path);
  json::Path path_of(json::Slot slot) const;
  std::string warning(const json::Path& path) const;

  const std::vector<json::Projection::Node>& nodes_;
  std::vector<json::Slot> absent_;
  // The paths that sampled events had, by their number of steps.
  std::vector<std::map<std::string, json::Path>> seen_;
  std::uint64_t events_ = 0;
};

}  // namespace ep

// Adds properties to events. One that an event has already is replaced where it stands.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/json/edit.hpp"
#include "core/stream/event.hpp"
#include "operators/common/members.hpp"

namespace ep::window {

inline constexpr std::string_view kStartName = "windowStart";
inline constexpr std::string_view kEndName = "windowEnd";
inline constexpr std::string_view kIncompleteName = "incomplete";

class Annotator {
 public:
  Annotator(const std::vector<std::string>& names, json::Projection& projection);

  // Whether the event has any of the names. If not, which is usual, they can simply be appended.
  bool collides_with(const Event& event) const;
  // `values` has raw JSON for each name. The result dies at the next call.
  std::string_view apply(std::string_view object, bool collides, std::span<const std::string_view> values,
                         bool incomplete);

 private:
  std::vector<operators::MemberName> names_;
  std::vector<json::Slot> slots_;
  json::Editor editor_;
  json::Editor incomplete_editor_;
  Buffer object_;
};

}  // namespace ep::window

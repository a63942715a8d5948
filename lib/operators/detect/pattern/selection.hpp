// What --select and --events add to a match.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "operators/detect/pattern/columns.hpp"
#include "operators/detect/pattern/layout.hpp"

namespace ep::pattern {

class Selection {
 public:
  // Throws UsageError.
  Selection(const Pattern& pattern, std::span<const Named> properties, bool with_events,
            const sql::Language& language, json::Projection& projection);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  bool empty() const { return properties_.empty() && !events_; }
  // The terms whose events it reads.
  TermSet terms() const { return columns_.terms(); }

  void extract(const Event& event, TermSet terms, Payload& payload) const {
    columns_.extract(event, terms, payload.selected);
  }

  // Appends members to the object that `out` ends in. Throws RecordError.
  void append(Buffer& out, std::span<const Placement> layout);

 private:
  class Binder;

  struct Property {
    std::string name;
    sql::Expression value;
  };

  Columns columns_;
  std::vector<Property> properties_;
  std::optional<Columns::Reader> events_;

  std::span<const Placement> layout_;
  std::string_view row_;  // The one that an aggregate has come to.
};

}  // namespace ep::pattern

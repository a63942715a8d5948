// The events of one context that a match may yet turn out to be made of, for the searches that look back.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "operators/detect/matcher/start_set.hpp"
#include "operators/detect/pattern/conditions.hpp"
#include "operators/detect/pattern/row_layout.hpp"

namespace ep::pattern {

class EventLog {
 public:
  struct Entry {
    Serial serial = 0;
    TermSet terms = 0;  // The conditions of the readers among them have not been tested.
    EventRows rows;
  };

  // Indexes die at the next change.
  const Entry& operator[](std::size_t index) const { return entries_[index]; }
  std::size_t size() const { return entries_.size(); }
  // Returns the first entry that is not before `serial`.
  std::size_t index_of(Serial serial) const;
  // Null if it is not there.
  const Entry* find(Serial serial) const {
    const std::size_t index = index_of(serial);
    return index < size() && entries_[index].serial == serial ? &entries_[index] : nullptr;
  }
  // Passes over entries from `index` on that cannot stand for any of `terms` under `bindings`.
  std::size_t skip_to(TermSet terms, std::string_view bindings, std::size_t index, Conditions& conditions);

  void append(Serial serial, TermSet terms, const EventRows& rows);
  void drop_before(Serial serial);

  void save(StateWriter& out) const;
  void restore(StateReader& in, TermSet all_terms);

 private:
  struct Place {
    std::size_t index = 0;
    Weights weights{};
  };
  // Lists the entries that may stand for each term, by the hash of the value that its equalities compare.
  struct Index {
    tsl::robin_map<std::uint64_t, std::vector<Place>> places;
    std::size_t covered = 0;  // The entries before this one are listed.
  };

  const Index& updated_index(Conditions& conditions);

  std::vector<Entry> entries_;
  std::size_t dropped_ = 0;  // These are erased once they are the greater part.
  std::unique_ptr<Index> index_;
};

}  // namespace ep::pattern

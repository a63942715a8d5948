// The events of one context that a match may yet turn out to be made of. Kept only for --select and --events.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "operators/detect/pattern/columns.hpp"
#include "operators/detect/pattern/conditions.hpp"
#include "operators/detect/pattern/start_set.hpp"

namespace ep::pattern {

class History {
 public:
  struct Entry {
    Serial serial = 0;
    TermSet terms = 0;  // The readers among them are not judged.
    Payload payload;
  };

  // Indexes die at the next change.
  const Entry& operator[](std::size_t index) const { return entries_[index]; }
  std::size_t size() const { return entries_.size(); }
  // The first entry that is not before `serial`.
  std::size_t index_of(Serial serial) const;
  // Passes over entries from `index` on that cannot stand for any of `terms` under `bindings`.
  std::size_t skip_to(TermSet terms, std::string_view bindings, std::size_t index, Conditions& conditions);

  void append(Serial serial, TermSet terms, const Payload& payload);
  void drop_before(Serial serial);

  std::size_t bytes() const;
  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  // Where the entries are that may stand for each term, and with each value if it demands an equality.
  struct Index {
    tsl::robin_map<std::uint64_t, std::vector<std::uint32_t>> places;
    std::size_t covered = 0;
  };

  const Index& updated_index(Conditions& conditions);

  std::vector<Entry> entries_;
  std::size_t dropped_ = 0;  // These are erased once they are the greater part.
  std::unique_ptr<Index> index_;
};

}  // namespace ep::pattern

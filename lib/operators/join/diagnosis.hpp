// Explains why a join found no pair.
#pragma once

#include <array>
#include <string>

#include "core/engine/operator.hpp"
#include "operators/join/condition.hpp"
#include "operators/types/encounters.hpp"

namespace ep::join {

class Diagnosis {
 public:
  // Both outlive it.
  Diagnosis(const Options& options, const Condition& condition) : options_(options), condition_(condition) {}

  // For each event that can have a partner, in the order of its key's events.
  void note_event(Side side, std::string_view key, EventTime time) {
    if (is_open_) gather(side, key, time);
  }
  // Two events with one key were in range of each other.
  void note_candidates() { has_candidates_ = true; }
  // There is nothing to explain after a pair, and too little evidence after a checkpoint is resumed.
  void close();

  void absorb(Diagnosis& replica);
  // For the end of an input in which both types occurred.
  void explain(Output& out) const;

 private:
  void gather(Side side, std::string_view key, EventTime time);
  std::string cause() const;
  std::string describe_distance(Side later) const;
  std::string name(Side side) const;

  const Options& options_;
  const Condition& condition_;
  bool is_open_ = true;
  bool has_candidates_ = false;
  // By the side that comes later.
  std::array<types::Encounters, 2> encounters_{types::Encounters{1}, types::Encounters{1}};
};

}  // namespace ep::join

// The runs with bindings of a context that has too many to step one by one. An event is shown to each state
// once, and only the runs that it singles out are taken off their shelves.
#pragma once

#include <vector>

#include "operators/detect/pattern/shelf.hpp"

namespace ep::pattern {

class Crowd {
 public:
  bool empty() const { return shelves_.empty(); }
  const std::vector<Shelf>& shelves() const { return shelves_; }

  void put(Run run, Conditions& conditions);
  void take_all(std::vector<Run>& out);

  // For the event in focus, which may stand for `terms`: steps the runs that all go the same way, and moves
  // the others to `out` without stepping them.
  void step(TermSet terms, Serial event, Automaton& automaton, Conditions& conditions, std::vector<Run>& out);

  // See Shelf::drop_through().
  template <typename Visit>
  void drop_through(StartId start, Visit visit) {
    for (Shelf& shelf : shelves_) shelf.drop_through(start, visit);
    drop_dead_shelves();
  }

 private:
  void drop_dead_shelves();
  void join_equal_shelves();

  std::vector<Shelf> shelves_;
};

}  // namespace ep::pattern

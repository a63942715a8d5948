// A pattern as a nondeterministic automaton, unfolded only as far as events lead.
//
// A *position* says what is left to match: the node in progress, how far it has got, and the position that
// comes after it. A position in a gap also has a *watch*: the threads that are on their way through the gap's
// negated parts. When one of them gets through, the gap is closed.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/state.hpp"
#include "operators/detect/pattern/conditions.hpp"
#include "operators/detect/pattern/syntax.hpp"

namespace ep::pattern {

// Equal positions, and equal sets of threads, have equal numbers.
using PositionId = std::uint32_t;
using SetId = std::uint32_t;

inline constexpr PositionId kFinished = 0;
inline constexpr SetId kNoThreads = 0;
inline constexpr TermId kNoTerm = kMaxTerms;

struct Thread {
  PositionId position = kFinished;
  // In a watch: the number of its own bindings, once it has passed a private source. Else 0.
  std::uint32_t bindings = 0;

  auto operator<=>(const Thread&) const = default;
};

// One way to deal with an event.
struct Move {
  PositionId to = kFinished;
  TermId term = kNoTerm;  // What the event stands for, or kNoTerm if it is passed over.
  bool ends_term = false;
};

// An event as the automaton sees it. Private readers among `terms` are still to be judged.
struct Letter {
  TermSet terms = 0;
  std::string_view bindings;
};

class Threads {
 public:
  Threads(const Pattern& pattern, Conditions& conditions);

  PositionId beginning() { return intern({pattern_->root}); }

  // Appends the moves from a position, those that the layout rule prefers first.
  void moves(PositionId from, Letter letter, std::vector<Move>& out);

  // Whether all that must happen has happened, so that at most a final absence is left.
  bool is_complete(PositionId position) const;
  // The terms that could stand for the next event, in the watch or not.
  TermSet awaited(PositionId position) const;

  // Sorts `threads`.
  SetId intern_set(std::vector<Thread>& threads);
  // Dies at the next call that is not const.
  std::span<const Thread> set(SetId id) const { return sets_[id]; }

  std::size_t bytes() const { return bytes_; }

  // By content, since numbers depend on the order of discovery.
  void save_set(StateWriter& out, SetId id) const;
  SetId restore_set(StateReader& in, std::size_t depth = 0);

 private:
  struct Position {
    NodeId node = 0;
    // A term's events so far, the parts of a chain that are done, or those of an `and` as bits.
    std::uint32_t progress = 0;
    SetId watch = kNoThreads;
    PositionId then = kFinished;
  };

  PositionId intern(const Position& position);
  std::uint32_t intern_bindings(std::string_view bindings);

  void moves(const Position& at, Letter letter, std::vector<Move>& out);
  void term_moves(const Position& at, Letter letter, std::vector<Move>& out);
  void and_moves(const Position& at, Letter letter, std::vector<Move>& out);
  void chain_moves(const Position& at, Letter letter, std::vector<Move>& out);
  std::optional<SetId> advance_watch(const Position& gap, Letter letter);
  TermSet awaited(const Position& at) const;

  void save_position(StateWriter& out, PositionId id) const;
  PositionId restore_position(StateReader& in, std::size_t depth);

  const Pattern* pattern_;
  Conditions* conditions_;
  std::vector<Position> positions_{1};
  std::vector<std::vector<Thread>> sets_{1};
  std::vector<std::string> bindings_{1};
  // Each by the bytes of what it numbers.
  TextMap<PositionId> position_ids_;
  TextMap<SetId> set_ids_;
  TextMap<std::uint32_t> bindings_ids_;
  std::size_t bytes_ = 0;
};

}  // namespace ep::pattern

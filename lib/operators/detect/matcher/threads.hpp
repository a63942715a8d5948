// A pattern as a nondeterministic automaton, unfolded only as far as events lead.
//
// A *position* says what is left to match: the node in progress, how far it has got, and the position that
// comes after it. A *thread* is one way through the pattern, and is at one position. A position may have
// *inner* threads. Those of a gap are on their way through its negated parts, and the gap is closed when one
// gets through. Those of a `with` are the operands that have begun and not ended.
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
  // A thread in a negated part has bindings of its own once it has passed a source there. This is their
  // number.
  std::uint32_t bindings = 0;

  auto operator<=>(const Thread&) const = default;
};

// One way for a thread to deal with an event.
struct Move {
  PositionId to = kFinished;
  TermId term = kNoTerm;  // The term that takes the event, or kNoTerm if it is passed over.
  bool ends_term = false;
};

// An event as the automaton sees it: the terms that it can stand for. The conditions of the private readers
// among them have not been tested yet.
struct InputSymbol {
  TermSet terms = 0;
  std::string_view bindings;
};

class Threads {
 public:
  Threads(const Pattern& pattern, Conditions& conditions);

  PositionId beginning() { return intern({pattern_->root}); }

  // Appends the moves from a position, those that the layout rule prefers first.
  void moves(PositionId from, InputSymbol symbol, std::vector<Move>& out);
  // Whether a move changes the bindings.
  bool binds(const Move& move) const {
    return move.term != kNoTerm &&
           contains(move.ends_term ? conditions_->sources() : conditions_->aggregated(), move.term);
  }

  // Whether all that must happen has happened, so that at most a final absence is left.
  bool is_complete(PositionId position) const;
  // The terms that could stand for the next event, negated or not.
  TermSet awaited(PositionId position) const;

  // Of threads that differ only in how many events of an `N times` they have taken, keeps the furthest.
  void drop_overtaken(std::vector<Thread>& threads) const;
  // Sorts `threads`.
  SetId intern_set(std::vector<Thread>& threads);
  // Dies at the next call that is not const.
  std::span<const Thread> set(SetId id) const { return sets_[id]; }

  // An estimate of the memory that its tables take.
  std::size_t table_size() const { return table_size_; }

  // A set is saved by its content, because its number depends on the order of discovery.
  void save_set(StateWriter& out, SetId id) const;
  SetId restore_set(StateReader& in, std::size_t depth = 0);

 private:
  struct Position {
    NodeId node = 0;
    // For a term, its events so far. For a chain, the part that is next. For `and` and `with`, a bit for each
    // operand that is done.
    std::uint32_t progress = 0;
    SetId inner = kNoThreads;
    PositionId then = kFinished;
    // In a gap: how many optional parts before the next one are left out. Their gaps join this one.
    std::uint64_t skipped = 0;
    // Greedy terms that have just ended. They would have taken any event that fits, so none may be passed
    // over.
    TermSet greedy = 0;
  };

  // threads.cpp
  PositionId intern(const Position& position);
  std::uint32_t intern_bindings(std::string_view bindings);
  TermSet awaited(const Position& at) const;
  void save_position(StateWriter& out, PositionId id) const;
  PositionId restore_position(StateReader& in, std::size_t depth);

  // moves.cpp
  void moves(Position at, InputSymbol symbol, std::vector<Move>& out);
  void term_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out);
  void and_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out);
  void with_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out);
  void operand_moves(const Position& at, std::size_t operand, InputSymbol symbol, std::vector<Move>& out);
  void chain_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out);
  void arrive(PositionId next, TermId term, std::vector<Move>& out);
  std::optional<SetId> advance_negated(const Position& gap, InputSymbol symbol);
  bool can_pass(PositionId position, InputSymbol symbol);
  bool rest_is_optional(const Position& at) const;
  bool should_begin(NodeId id, InputSymbol symbol) const;
  bool should_take(NodeId id, InputSymbol symbol) const;

  const Pattern* pattern_;
  Conditions* conditions_;
  // For these it matters to a later condition which events they take, and not only where they end.
  TermSet selective_ = 0;
  TermSet greedy_sources_ = 0;
  std::vector<Position> positions_{1};
  std::vector<std::vector<Thread>> sets_{1};
  std::vector<std::string> bindings_{1};
  // These three map the bytes of an item to its number.
  TextMap<PositionId> position_ids_;
  TextMap<SetId> set_ids_;
  TextMap<std::uint32_t> bindings_ids_;
  std::size_t table_size_ = 0;
};

}  // namespace ep::pattern

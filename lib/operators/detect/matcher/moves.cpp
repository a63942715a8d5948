// The meaning of each form of the pattern language, as the moves that a thread can make over one event.
// A move is left out where another is at least as good, which keeps the sets of threads small.
#include <algorithm>
#include <utility>

#include "operators/detect/matcher/threads.hpp"

namespace ep::pattern {

void Threads::moves(PositionId from, InputSymbol symbol, std::vector<Move>& out) {
  Position at = positions_[from];
  const TermSet greedy = std::exchange(at.greedy, 0);
  const std::size_t first = out.size();
  moves(at, symbol, out);
  if (greedy_sources_ == 0) return;

  // The move that passes over the event is always the last.
  if ((symbol.terms & greedy) != 0 && out.size() > first && out.back().term == kNoTerm) out.pop_back();
  for (Move& move : std::span{out}.subspan(first)) {
    if (move.to == kFinished) continue;
    Position to = positions_[move.to];
    to.greedy = move.term == kNoTerm ? greedy : greedy & pattern_->terms[move.term].place.alongside;
    if (move.ends_term) to.greedy |= greedy_sources_ & only(move.term);
    move.to = intern(to);
  }
}

// `at` is a copy, because `positions_` may grow.
void Threads::moves(Position at, InputSymbol symbol, std::vector<Move>& out) {
  const Node& node = pattern_->nodes[at.node];
  switch (node.kind) {
    case Node::Kind::kTerm: term_moves(at, symbol, out); break;
    case Node::Kind::kAnd: and_moves(at, symbol, out); break;
    case Node::Kind::kWith: with_moves(at, symbol, out); break;
    case Node::Kind::kChain: chain_moves(at, symbol, out); break;
    case Node::Kind::kOr:
      for (const NodeId part : node.parts) moves(Position{.node = part, .then = at.then}, symbol, out);
      break;
  }
}

void Threads::term_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out) {
  const TermId id = pattern_->nodes[at.node].term;
  const Term& term = pattern_->terms[id];
  const bool fits = contains(symbol.terms, id);
  const std::uint32_t taken = at.progress + 1;
  const bool enough = taken >= term.least;
  if (fits && taken < term.most) {
    // Without an upper bound there is no need to count beyond the lower one.
    const bool stops_counting =
        enough && term.most == Term::kUnbounded && (at.progress > 0 || !term.has_gaps);
    out.push_back({intern({at.node, stops_counting ? at.progress : taken, kNoThreads, at.then}), id});
  }
  if (fits && enough) arrive(at.then, id, out);
  if (!term.has_gaps || at.progress == 0) return;
  // Usually only the last event of `N times` can gain by being a later one.
  if (!fits || (!term.is_greedy() && (enough || contains(selective_, id)))) out.push_back({intern(at)});
}

// Adds the moves with which `term` ends and `next` begins: one for each way to leave out optional parts
// there.
void Threads::arrive(PositionId next, TermId term, std::vector<Move>& out) {
  out.push_back({next, term, true});
  if (next == kFinished) return;
  const Position at = positions_[next];
  const Node& node = pattern_->nodes[at.node];
  if (node.kind != Node::Kind::kChain) {
    if (rest_is_optional(at)) arrive(at.then, term, out);
    return;
  }
  const std::size_t size = node.parts.size();
  for (std::uint32_t part = at.progress; part < size && pattern_->nodes[node.parts[part]].is_optional;) {
    const bool last = ++part == size;
    if (last && node.gaps.back().barred.empty()) return arrive(at.then, term, out);
    out.push_back({intern({at.node, part, kNoThreads, at.then, last ? 0 : part - at.progress}), term, true});
  }
}

// Whether an `and` or a `with` may end here.
bool Threads::rest_is_optional(const Position& at) const {
  const std::vector<NodeId>& parts = pattern_->nodes[at.node].parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if ((at.progress >> i & 1U) == 0 && !pattern_->nodes[parts[i]].is_optional) return false;
  }
  return at.inner == kNoThreads;
}

void Threads::and_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out) {
  const std::vector<NodeId>& parts = pattern_->nodes[at.node].parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::uint32_t done = at.progress | 1U << i;
    if (done == at.progress || (pattern_->nodes[parts[i]].terms & symbol.terms) == 0) continue;
    const bool last = done + 1 == 1U << parts.size();
    moves(Position{.node = parts[i], .then = last ? at.then : intern({at.node, done, kNoThreads, at.then})},
          symbol, out);
  }
}

void Threads::with_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out) {
  const std::vector<NodeId>& parts = pattern_->nodes[at.node].parts;
  bool may_pass = at.progress != 0 || at.inner != kNoThreads;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Node& operand = pattern_->nodes[parts[i]];
    if ((at.progress >> i & 1U) != 0 || (operand.terms & symbol.terms) == 0) continue;
    operand_moves(at, i, symbol, out);
    may_pass = may_pass && !should_take(parts[i], symbol);
  }
  for (std::size_t i = 0; may_pass && i < sets_[at.inner].size(); ++i) {
    may_pass = can_pass(sets_[at.inner][i].position, symbol);
  }
  if (may_pass) out.push_back({intern(at)});
}

// Adds the moves with which one operand of a `with` takes the event, while the others pass over it.
void Threads::operand_moves(const Position& at, std::size_t operand, InputSymbol symbol,
                            std::vector<Move>& out) {
  const std::vector<NodeId>& parts = pattern_->nodes[at.node].parts;
  Position from{parts[operand]};
  std::vector<Thread> others;
  for (const Thread& thread : std::vector<Thread>{sets_[at.inner]}) {
    if ((pattern_->nodes[positions_[thread.position].node].terms & pattern_->nodes[parts[operand]].terms) !=
        0) {
      from = positions_[thread.position];
    } else if (can_pass(thread.position, {})) {
      others.push_back(thread);
    } else {
      return;
    }
  }
  std::vector<Move> own;
  moves(from, symbol, own);
  for (const Move& move : own) {
    if (move.term == kNoTerm) continue;
    std::vector<Thread> inner = others;
    if (move.to != kFinished) inner.push_back({move.to});
    const std::uint32_t done = at.progress | (move.to == kFinished ? 1U << operand : 0);
    const Position next{at.node, done, intern_set(inner), at.then};
    if (done + 1 != 1U << parts.size()) out.push_back({intern(next), move.term, move.ends_term});
    if (rest_is_optional(next)) arrive(at.then, move.term, out);
  }
}

bool Threads::can_pass(PositionId position, InputSymbol symbol) {
  std::vector<Move> all;
  moves(positions_[position], symbol, all);
  return !all.empty() && all.back().term == kNoTerm;
}

void Threads::chain_moves(const Position& at, InputSymbol symbol, std::vector<Move>& out) {
  const Node& chain = pattern_->nodes[at.node];
  for (std::uint32_t part = at.progress; part < chain.parts.size();) {
    const NodeId node = chain.parts[part++];
    const bool last = part == chain.parts.size() && chain.gaps.back().barred.empty();
    moves(Position{.node = node, .then = last ? at.then : intern({at.node, part, kNoThreads, at.then})},
          symbol, out);
    if (should_begin(node, symbol)) return;
    // Further on, arrive() has made a thread for each optional part that is left out.
    if (at.progress > 0 || !pattern_->nodes[node].is_optional) break;
  }
  if (at.progress == 0) return;
  const auto gaps = std::span{chain.gaps}.subspan(at.progress - at.skipped, at.skipped + 1);
  if (std::ranges::all_of(gaps, &Gap::is_empty)) return;
  if (const std::optional<SetId> inner = advance_negated(at, symbol)) {
    out.push_back({intern({at.node, at.progress, *inner, at.then, at.skipped})});
  }
}

// Whether the event begins a part of a chain that gains nothing by beginning later.
bool Threads::should_begin(NodeId id, InputSymbol symbol) const {
  const Node& node = pattern_->nodes[id];
  if (node.kind == Node::Kind::kWith) {
    return !node.is_optional &&
           std::ranges::any_of(node.parts, [&](NodeId part) { return should_take(part, symbol); });
  }
  return node.kind == Node::Kind::kTerm && contains(symbol.terms & ~selective_, node.term) &&
         pattern_->terms[node.term].has_gaps;
}

// Whether the event fits an operand of a `with` that gains nothing by waiting for a later one.
bool Threads::should_take(NodeId id, InputSymbol symbol) const {
  const Node& node = pattern_->nodes[id];
  if (node.kind != Node::Kind::kTerm) return false;
  const Term& term = pattern_->terms[node.term];
  return contains(symbol.terms & ~selective_ & ~conditions_->sources(), node.term) &&
         (term.has_gaps || term.is_single()) && !term.place.end_matters;
}

// Returns the inner threads of a gap after the event, or nothing if the event completes a negated part.
std::optional<SetId> Threads::advance_negated(const Position& gap, InputSymbol symbol) {
  std::vector<Thread> current = sets_[gap.inner];
  for (std::size_t i = gap.progress - gap.skipped; i <= gap.progress; ++i) {
    for (const NodeId barred : pattern_->nodes[gap.node].gaps[i].barred)
      current.push_back({intern({barred})});
  }

  if (conditions_->private_readers() != 0) conditions_->count_tests(current.size());

  std::vector<Thread> next;
  std::vector<Move> options;
  for (const Thread& thread : current) {
    const std::string bindings{thread.bindings == 0 ? symbol.bindings : bindings_[thread.bindings]};
    const TermSet terms =
        conditions_->test(symbol.terms & awaited(thread.position), conditions_->private_readers(), bindings);
    options.clear();
    moves(thread.position, {terms, bindings}, options);
    for (const Move& move : options) {
      if (move.to == kFinished) return std::nullopt;
      next.push_back(
          {move.to, binds(move) ? intern_bindings(conditions_->bind(move.term, bindings)) : thread.bindings});
    }
  }
  return intern_set(next);
}

}  // namespace ep::pattern

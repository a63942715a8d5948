#include "operators/detect/matcher/automaton.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace ep::pattern {
namespace {

constexpr std::size_t kFirstSeen = 8;

}  // namespace

std::size_t Automaton::EdgeHash::operator()(const Edge& edge) const {
  const std::array<std::uint64_t, 2> words{edge.first, edge.second};
  return hash_bytes({reinterpret_cast<const char*>(words.data()), sizeof words});
}

Automaton::Automaton(const Pattern& pattern, Conditions& conditions)
    : conditions_(&conditions), threads_(pattern, conditions) {
  std::vector<Thread> beginning{{threads_.beginning()}};
  const SetId threads = threads_.intern_set(beginning);
  const auto origins = static_cast<Origin>(std::bit_width(threads_.awaited(threads_.beginning())));
  for (Origin origin = 0; origin < origins; ++origin) initial_.push_back(intern(threads, origin));
}

const Transition& Automaton::step_slowly(StateId from, InputSymbol symbol) {
  // With a reference inside a negated part, the outcome depends on the event's values too.
  if ((symbol.terms & (conditions_->private_readers() | conditions_->private_sources())) != 0) {
    return uncached_ = compute(from, symbol);
  }
  if (const auto edge = edges_.find({from, symbol.terms}); edge != edges_.end())
    return transitions_[edge->second];

  const auto index = static_cast<std::uint32_t>(transitions_.size());
  transitions_.push_back(compute(from, symbol));
  if (states_[from].first_seen.size() < kFirstSeen) {
    states_[from].first_seen.emplace_back(symbol.terms, index);
  } else {
    edges_.emplace(Edge{from, symbol.terms}, index);
  }
  return transitions_.back();
}

Transition Automaton::compute(StateId from, InputSymbol symbol) {
  std::vector<Move> moves;
  const SetId threads = states_[from].threads;
  for (std::size_t i = 0; i < threads_.set(threads).size(); ++i) {
    threads_.moves(threads_.set(threads)[i].position, symbol, moves);
  }
  conditions_->count_tests(moves.size());
  Transition transition{gather(moves, kNoTerm, origin(from)), {}};
  for_each_term(symbol.terms & conditions_->sources(), [&](TermId source) {
    const Branch branch = gather(moves, source, origin(from));
    if (branch.to != kNoThreads || branch.completes) transition.forks.push_back({branch, source});
  });
  return transition;
}

TermId Automaton::source_of(const Move& move) const { return threads_.binds(move) ? move.term : kNoTerm; }

Branch Automaton::gather(const std::vector<Move>& moves, TermId source, Origin origin) {
  const auto completes = [&](const Move& move) {
    return source_of(move) == source && move.ends_term && threads_.is_complete(move.to);
  };
  Branch branch{.completes = std::any_of(moves.begin(), moves.end(), completes)};
  std::vector<Thread> next;
  for (const Move& move : moves) {
    if (source_of(move) != source || move.to == kFinished) continue;
    // A new wait for the final absence covers more events than an old one, and has seen less that is barred.
    if (branch.completes && !move.ends_term && threads_.is_complete(move.to)) continue;
    next.push_back({move.to});
  }
  threads_.drop_overtaken(next);
  branch.to = intern(threads_.intern_set(next), origin);
  return branch;
}

StateId Automaton::intern(SetId threads, Origin origin) {
  if (threads == kNoThreads) return kNoThreads;
  const auto [entry, is_new] = state_ids_.emplace(Edge{threads, origin}, static_cast<StateId>(size()));
  if (!is_new) return entry->second;
  State& state = states_.emplace_back(State{threads, origin});
  for (const Thread& thread : threads_.set(threads)) {
    state.awaited |= threads_.awaited(thread.position);
    state.armed = state.armed || threads_.is_complete(thread.position);
  }
  return entry->second;
}

std::string_view Automaton::saved_form(StateId state) const {
  std::string& saved = states_[state].saved_form;
  if (saved.empty()) {
    StateWriter out;
    threads_.save_set(out, states_[state].threads);
    if (origin(state) != 0) out.number(origin(state));
    saved = out.bytes();
  }
  return saved;
}

StateId Automaton::restore(std::string_view saved_form) {
  if (const auto known = restored_.find(saved_form); known != restored_.end()) return known->second;
  StateReader in{saved_form};
  const SetId threads = threads_.restore_set(in);
  const StateId state = intern(threads, in.at_end() ? 0 : static_cast<Origin>(in.index(initial_.size())));
  if (state == kNoThreads) StateReader::fail();
  restored_.emplace(saved_form, state);
  return state;
}

}  // namespace ep::pattern

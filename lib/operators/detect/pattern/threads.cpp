#include "operators/detect/pattern/threads.hpp"

#include <algorithm>

namespace ep::pattern {
namespace {

// Roughly what a table spends on an entry, beside its content.
constexpr std::size_t kEntryBytes = 160;

template <typename T>
std::string_view bytes_of(std::span<const T> items) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// The index of `item` in `items`, to which it is added if `key` is new.
template <typename Item, typename Source>
std::uint32_t find_or_add(const Source& item, std::string_view key, std::vector<Item>& items,
                          TextMap<std::uint32_t>& ids, std::size_t& bytes) {
  if (const auto found = ids.find(key); found != ids.end()) return found->second;
  const auto id = static_cast<std::uint32_t>(items.size());
  ids.emplace(key, id);
  items.emplace_back(item);
  bytes += kEntryBytes + 2 * key.size();
  return id;
}

}  // namespace

Threads::Threads(const Pattern& pattern, Conditions& conditions)
    : pattern_(&pattern), conditions_(&conditions) {}

PositionId Threads::intern(const Position& position) {
  return find_or_add(position, bytes_of<Position>({&position, 1}), positions_, position_ids_, bytes_);
}

SetId Threads::intern_set(std::vector<Thread>& threads) {
  if (threads.empty()) return kNoThreads;
  std::sort(threads.begin(), threads.end());
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  return find_or_add(threads, bytes_of<Thread>(threads), sets_, set_ids_, bytes_);
}

std::uint32_t Threads::intern_bindings(std::string_view bindings) {
  return bindings.empty() ? 0 : find_or_add(bindings, bindings, bindings_, bindings_ids_, bytes_);
}

void Threads::moves(PositionId from, Letter letter, std::vector<Move>& out) {
  moves(Position{positions_[from]}, letter, out);  // A copy, since `positions_` may grow.
}

void Threads::moves(const Position& at, Letter letter, std::vector<Move>& out) {
  const Node& node = pattern_->nodes[at.node];
  switch (node.kind) {
    case Node::Kind::kTerm: term_moves(at, letter, out); break;
    case Node::Kind::kAnd: and_moves(at, letter, out); break;
    case Node::Kind::kChain: chain_moves(at, letter, out); break;
    case Node::Kind::kOr:
      for (const NodeId part : node.parts) moves(Position{.node = part, .then = at.then}, letter, out);
      break;
  }
}

void Threads::term_moves(const Position& at, Letter letter, std::vector<Move>& out) {
  const TermId id = pattern_->nodes[at.node].term;
  const Term& term = pattern_->terms[id];
  const bool fits = contains(letter.terms, id);
  const bool enough = at.progress + 1 == term.count;
  if (fits && (!enough || term.repetition == Term::Repetition::kInARow)) {
    out.push_back({intern({at.node, enough ? at.progress : at.progress + 1, kNoThreads, at.then}), id});
  }
  if (fits && enough) out.push_back({at.then, id, true});
  // Only the last of `N times` can gain by waiting for a later event.
  if (term.repetition == Term::Repetition::kTimes && at.progress > 0 && (!fits || enough)) {
    out.push_back({intern(at)});
  }
}

void Threads::and_moves(const Position& at, Letter letter, std::vector<Move>& out) {
  const std::vector<NodeId>& parts = pattern_->nodes[at.node].parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::uint32_t done = at.progress | 1U << i;
    if (done == at.progress) continue;
    const bool last = done + 1 == 1U << parts.size();
    moves(Position{.node = parts[i], .then = last ? at.then : intern({at.node, done, kNoThreads, at.then})},
          letter, out);
  }
}

void Threads::chain_moves(const Position& at, Letter letter, std::vector<Move>& out) {
  const Node& chain = pattern_->nodes[at.node];
  if (at.progress < chain.parts.size()) {
    const std::uint32_t done = at.progress + 1;
    const bool last = done == chain.parts.size() && chain.barred[done].empty();
    const Node& part = pattern_->nodes[chain.parts[at.progress]];
    moves(Position{.node = chain.parts[at.progress],
                   .then = last ? at.then : intern({at.node, done, kNoThreads, at.then})},
          letter, out);
    // Nothing is gained by beginning `N times` later, and the sets of threads stay small.
    if (part.kind == Node::Kind::kTerm && contains(letter.terms, part.term) &&
        pattern_->terms[part.term].repetition == Term::Repetition::kTimes) {
      return;
    }
  }
  if (at.progress == 0) return;
  if (const auto watch = advance_watch(at, letter)) {
    out.push_back({intern({at.node, at.progress, *watch, at.then})});
  }
}

// Nothing if the event completes a negated part.
std::optional<SetId> Threads::advance_watch(const Position& gap, Letter letter) {
  std::vector<Thread> current = sets_[gap.watch];
  for (const NodeId barred : pattern_->nodes[gap.node].barred[gap.progress]) {
    current.push_back({intern({barred})});
  }

  std::vector<Thread> next;
  std::vector<Move> options;
  for (const Thread& thread : current) {
    const std::string bindings{thread.bindings == 0 ? letter.bindings : bindings_[thread.bindings]};
    const TermSet terms =
        conditions_->judge(letter.terms & awaited(thread.position), conditions_->private_readers(), bindings);
    options.clear();
    moves(thread.position, {terms, bindings}, options);
    for (const Move& move : options) {
      if (move.to == kFinished) return std::nullopt;
      const bool binds = move.ends_term && contains(conditions_->private_sources(), move.term);
      next.push_back(
          {move.to, binds ? intern_bindings(conditions_->bind(move.term, bindings)) : thread.bindings});
    }
  }
  return intern_set(next);
}

bool Threads::is_complete(PositionId position) const {
  const Position& at = positions_[position];
  return position == kFinished ||
         (at.node == pattern_->root && at.progress == pattern_->nodes[at.node].parts.size());
}

TermSet Threads::awaited(PositionId position) const { return awaited(positions_[position]); }

TermSet Threads::awaited(const Position& at) const {
  const Node& node = pattern_->nodes[at.node];
  if (node.kind == Node::Kind::kTerm) return only(node.term);
  TermSet terms = 0;
  if (node.kind == Node::Kind::kChain) {
    if (at.progress < node.parts.size()) terms |= awaited(Position{node.parts[at.progress]});
    for (const NodeId barred : node.barred[at.progress]) terms |= awaited(Position{barred});
    for (const Thread& thread : sets_[at.watch]) terms |= awaited(thread.position);
    return terms;
  }
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    if (node.kind == Node::Kind::kOr || (at.progress >> i & 1U) == 0) {
      terms |= awaited(Position{node.parts[i]});
    }
  }
  return terms;
}

void Threads::save_set(StateWriter& out, SetId id) const {
  out.number(sets_[id].size());
  for (const Thread& thread : sets_[id]) {
    save_position(out, thread.position);
    out.text(bindings_[thread.bindings]);
  }
}

SetId Threads::restore_set(StateReader& in, std::size_t depth) {
  std::vector<Thread> threads(in.count());
  for (Thread& thread : threads) {
    thread.position = restore_position(in, depth);
    thread.bindings = intern_bindings(in.text());
  }
  return intern_set(threads);
}

void Threads::save_position(StateWriter& out, PositionId id) const {
  const Position& at = positions_[id];
  out.number(at.node);
  out.number(at.progress);
  save_set(out, at.watch);
  out.flag(at.then != kFinished);
  if (at.then != kFinished) save_position(out, at.then);
}

PositionId Threads::restore_position(StateReader& in, std::size_t depth) {
  if (depth > pattern_->nodes.size()) StateReader::fail();
  Position at{static_cast<NodeId>(in.index(pattern_->nodes.size()))};
  const Node& node = pattern_->nodes[at.node];
  at.progress =
      static_cast<std::uint32_t>(in.index(node.kind == Node::Kind::kChain ? node.barred.size() : kMaxCount));
  at.watch = restore_set(in, depth + 1);
  if (in.flag()) at.then = restore_position(in, depth + 1);
  return intern(at);
}

}  // namespace ep::pattern

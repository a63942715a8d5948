#include "operators/detect/matcher/threads.hpp"

#include <algorithm>
#include <map>

namespace ep::pattern {
namespace {

// Roughly what a table spends on an entry, beside its content.
constexpr std::size_t kEntryBytes = 160;

// The flags of a saved position.
constexpr std::uint64_t kHasThen = 1;
constexpr std::uint64_t kHasDetails = 2;

template <typename T>
std::string_view bytes_of(std::span<const T> items) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// Returns the index of `item` in `items`, to which it is added if `key` is new.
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
    : pattern_(&pattern), conditions_(&conditions) {
  greedy_sources_ =
      conditions.sources() & pattern.terms_where([](const Term& term) { return term.is_greedy(); });
  // A greedy source gets the events that a term alongside it leaves.
  selective_ = conditions.aggregated() | pattern.terms_where([&](const Term& term) {
    return (term.place.alongside & greedy_sources_) != 0;
  });
}

PositionId Threads::intern(const Position& position) {
  return find_or_add(position, bytes_of<Position>({&position, 1}), positions_, position_ids_, table_size_);
}

void Threads::drop_overtaken(std::vector<Thread>& threads) const {
  const auto is_counting = [&](const Position& at) {
    const Node& node = pattern_->nodes[at.node];
    return node.kind == Node::Kind::kTerm && pattern_->terms[node.term].has_gaps &&
           !contains(selective_, node.term) && at.progress > 0 && at.greedy == 0;
  };
  std::map<std::pair<NodeId, PositionId>, std::uint32_t> furthest;
  for (const Thread& thread : threads) {
    const Position& at = positions_[thread.position];
    if (is_counting(at)) raise_to(furthest[{at.node, at.then}], at.progress);
  }
  std::erase_if(threads, [&](const Thread& thread) {
    const Position& at = positions_[thread.position];
    return is_counting(at) && at.progress < furthest[{at.node, at.then}];
  });
}

SetId Threads::intern_set(std::vector<Thread>& threads) {
  if (threads.empty()) return kNoThreads;
  std::sort(threads.begin(), threads.end());
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  return find_or_add(threads, bytes_of<Thread>(threads), sets_, set_ids_, table_size_);
}

std::uint32_t Threads::intern_bindings(std::string_view bindings) {
  return bindings.empty() ? 0 : find_or_add(bindings, bindings, bindings_, bindings_ids_, table_size_);
}

bool Threads::is_complete(PositionId position) const {
  const Position& at = positions_[position];
  return position == kFinished ||
         (at.node == pattern_->root && at.progress == pattern_->nodes[at.node].parts.size());
}

TermSet Threads::awaited(PositionId position) const { return awaited(positions_[position]); }

TermSet Threads::awaited(const Position& at) const {
  const Node& node = pattern_->nodes[at.node];
  if (node.kind == Node::Kind::kTerm) return only(node.term) | at.greedy;
  TermSet terms = at.greedy;
  TermSet begun = 0;
  for (const Thread& thread : sets_[at.inner]) {
    terms |= awaited(thread.position);
    begun |= pattern_->nodes[positions_[thread.position].node].terms;
  }
  if (node.kind != Node::Kind::kChain) {
    for (std::size_t i = 0; i < node.parts.size(); ++i) {
      if ((at.progress >> i & 1U) != 0 || (pattern_->nodes[node.parts[i]].terms & begun) != 0) continue;
      terms |= awaited(Position{node.parts[i]});
    }
    return terms;
  }
  for (std::size_t part = at.progress; part < node.parts.size(); ++part) {
    terms |= awaited(Position{node.parts[part]});
    if (at.progress > 0 || !pattern_->nodes[node.parts[part]].is_optional) break;
  }
  for (std::size_t i = at.progress - at.skipped; i <= at.progress; ++i) {
    for (const NodeId barred : node.gaps[i].barred) terms |= awaited(Position{barred});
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
  save_set(out, at.inner);
  const bool has_details = at.skipped != 0 || at.greedy != 0;
  out.number((at.then != kFinished ? kHasThen : 0) | (has_details ? kHasDetails : 0));
  if (at.then != kFinished) save_position(out, at.then);
  if (!has_details) return;
  out.number(at.skipped);
  out.number(at.greedy);
}

PositionId Threads::restore_position(StateReader& in, std::size_t depth) {
  if (depth > pattern_->nodes.size()) StateReader::fail();
  Position at{static_cast<NodeId>(in.index(pattern_->nodes.size()))};
  const Node& node = pattern_->nodes[at.node];
  at.progress =
      static_cast<std::uint32_t>(in.index(node.kind == Node::Kind::kChain ? node.gaps.size() : kMaxCount));
  at.inner = restore_set(in, depth + 1);
  const std::uint64_t flags = in.number();
  if ((flags & kHasThen) != 0) at.then = restore_position(in, depth + 1);
  if ((flags & kHasDetails) != 0) {
    at.skipped = in.index(at.progress + 1);
    at.greedy = in.number() & greedy_sources_;
  }
  return intern(at);
}

}  // namespace ep::pattern

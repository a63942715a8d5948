#include "operators/detect/matcher/start_search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "operators/detect/matcher/context.hpp"
#include "sql/value/json.hpp"

namespace ep::pattern {
namespace {

// Puts the event of a start in focus, and returns its number.
Serial focus_on(StartId start, const StartSearch::Query& query) {
  const EventLog& log = query.context.extras->log;
  const EventLog::Entry& entry = log[log.index_of(query.context.starts[start].serial)];
  query.conditions.focus(entry.rows, entry.serial);
  return entry.serial;
}

// A value that the aggregate cannot take was reported when its event came.
bool read_sample(aggregates::Call& call, aggregates::Sample& sample) {
  try {
    return call.read(Event{}, sample);
  } catch (const RecordError&) {
    return false;
  }
}

std::vector<aggregates::Factory> factories_of(const std::vector<TailCondition::Aggregate>& all) {
  std::vector<aggregates::Factory> factories;
  factories.reserve(all.size());
  for (const TailCondition::Aggregate& one : all)
    factories.push_back(one.call->factory(aggregates::Extent::kGrowing));
  return factories;
}

// For the event in focus.
void add_samples(Serial event, const std::vector<TailCondition::Aggregate>& all,
                 const aggregates::Accumulators& accumulators) {
  aggregates::Sample sample{.order = {.sequence = event}};
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (read_sample(*all[i].call, sample)) accumulators[i].add(sample, all[i].call->context());
  }
}

Figures figures_of(Value value) {
  if (value.is_null()) return Figures::of(0);  // COUNT has no use for a value, and FIRST gives NULL.
  const bool is_plain = value.type() == Type::kDouble || (is_integer(value.type()) && value.is_loose());
  return is_plain && std::abs(value.as_double()) < 0x1p53 ? Figures::of(value.as_double())
                                                          : Figures::unknown();
}

bool is_open(StartId start, const StartSearch::Query& query) {
  const std::span<const StartSet::Stretch> stretches = query.among.stretches();
  const auto found = std::ranges::lower_bound(stretches, start, {}, &StartSet::Stretch::last);
  return found != stretches.end() && found->after < start && !query.context.starts[start].is_spent;
}

}  // namespace

void StartSearch::find(const Query& query, std::vector<StartId>& found) {
  const Serial event = query.context.serial;
  const StartId newest = query.context.starts.last_through(event - 1);
  std::optional<StartId> first = query.among.after() + 1;
  if (newest - query.among.after() > query.few_starts) {
    extend(query, newest);
    query.conditions.focus(query.rows, event);
    rests_.assign(width_ * (std::bit_width(leaves_) + 1), {});
    first = first_candidate(query, query.conditions.prepare_tail(query.bindings),
                            {1, first_, first_ + leaves_}, 0);
  }
  if (first) test_exactly(query, *first, newest, found);
}

// A full tree is built anew from the starts that are left, with room for as many again.
void StartSearch::extend(const Query& query, StartId newest) {
  const std::vector<TailCondition::Aggregate>& aggregates = query.conditions.tail()->aggregates;
  const StartId oldest = query.context.starts.oldest();
  if (newest >= first_ + leaves_ || end_ < oldest) {
    width_ = aggregates.size();
    leaves_ = std::bit_ceil(2 * (newest - oldest + 1));
    tree_ = std::vector<Figures>(2 * leaves_ * width_);
    last_starts_.assign(width_, {});
    first_ = end_ = oldest;
  }
  if (end_ > newest) return;
  std::size_t low = leaves_ + end_ - first_;
  for (; end_ <= newest; ++end_) {
    focus_on(end_, query);
    for (std::size_t i = 0; i < width_; ++i) {
      if (aggregates[i].bounds != nullptr) add_leaf(end_, i, *aggregates[i].call);
    }
  }
  for (std::size_t high = leaves_ + newest - first_; (high /= 2) > 0;) {
    for (std::size_t node = low /= 2; node <= high; ++node) {
      for (std::size_t i = 0; i < width_; ++i) join_children(node, i);
    }
  }
}

// The event of `start` is in focus.
void StartSearch::add_leaf(StartId start, std::size_t aggregate, aggregates::Call& call) {
  aggregates::Sample sample;
  if (!read_sample(call, sample)) return;
  const Value value = call.is_distinct() || sample.key.is_null() ? sample.value : sample.key;
  arena_.reset();
  figures(leaves_ + start - first_, aggregate) = figures_of(decode(value, arena_));
  if (!call.is_distinct()) return;
  const auto [last, is_new] = last_starts_[aggregate].emplace(sample.key.text(), start);
  if (is_new) return;
  std::size_t node = leaves_ + std::exchange(last.value(), start) - first_;
  figures(node, aggregate) = {};
  while ((node /= 2) > 0) join_children(node, aggregate);
}

void StartSearch::join_children(std::size_t node, std::size_t aggregate) {
  figures(node, aggregate) = figures(2 * node, aggregate).followed_by(figures((2 * node) + 1, aggregate));
}

std::optional<StartId> StartSearch::first_candidate(const Query& query, TailCondition& tail, Stretch stretch,
                                                    std::size_t depth) {
  const bool is_leaf = stretch.node >= leaves_;
  if (stretch.end <= query.among.after() + 1 || stretch.first > query.among.stretches().back().last ||
      (is_leaf && !is_open(stretch.first, query))) {
    return std::nullopt;
  }
  const std::span<const Figures> rest = std::span{rests_}.subspan(depth * width_, width_);
  for (std::size_t i = 0; i < width_; ++i) {
    TailCondition::Aggregate& aggregate = tail.aggregates[i];
    const Figures& own = figures(stretch.node, i);
    if (aggregate.bounds == nullptr || !std::isfinite(own.magnitude + rest[i].magnitude)) {
      aggregate.interval = {};
    } else {
      aggregate.interval =
          is_leaf ? aggregate.bounds({}, own.followed_by(rest[i])) : aggregate.bounds(own, rest[i]);
    }
  }
  if (!tail.may_hold()) return std::nullopt;
  if (is_leaf) return stretch.first;

  const StartId middle = stretch.first + ((stretch.end - stretch.first) / 2);
  const std::size_t right = (2 * stretch.node) + 1;
  const std::span<Figures> inner_rest = std::span{rests_}.subspan((depth + 1) * width_, width_);
  for (std::size_t i = 0; i < width_; ++i) inner_rest[i] = figures(right, i).followed_by(rest[i]);
  if (const auto first = first_candidate(query, tail, {right - 1, stretch.first, middle}, depth + 1))
    return first;
  std::ranges::copy(rest, inner_rest.begin());
  return first_candidate(query, tail, {right, middle, stretch.end}, depth + 1);
}

// Accumulators take their samples in any order, so one pass backwards gives the aggregates for every start.
void StartSearch::test_exactly(const Query& query, StartId first, StartId newest,
                               std::vector<StartId>& found) {
  const std::vector<TailCondition::Aggregate>& all = query.conditions.tail()->aggregates;
  const std::vector<aggregates::Factory> factories = factories_of(all);
  const aggregates::Accumulators accumulators{factories};
  query.conditions.count_tests(newest - first + 1);
  for (StartId start = newest; start >= first; --start) {
    add_samples(focus_on(start, query), all, accumulators);
    query.conditions.focus(query.rows, query.context.serial);
    if (is_open(start, query) && query.conditions.holds_for(accumulators, query.bindings))
      found.push_back(start);
  }
}

std::vector<bool> find_tail_readers(const EventLog& log, std::size_t first, std::size_t end,
                                    Conditions& conditions) {
  const TailCondition& tail = *conditions.tail();
  const std::vector<aggregates::Factory> factories = factories_of(tail.aggregates);
  const aggregates::Accumulators accumulators{factories};
  std::vector<bool> holds;
  std::string bindings;
  for (std::size_t index = first; index < std::min(end, log.size()); ++index) {
    const EventLog::Entry& entry = log[index];
    conditions.focus(entry.rows, entry.serial);
    holds.push_back(index > first && contains(entry.terms, tail.reader) &&
                    conditions.holds_for(accumulators, bindings));
    if (!contains(entry.terms, tail.source)) continue;
    add_samples(entry.serial, tail.aggregates, accumulators);
    if (contains(conditions.sources(), tail.source)) bindings = conditions.bind(tail.source, {});
  }
  return holds;
}

}  // namespace ep::pattern

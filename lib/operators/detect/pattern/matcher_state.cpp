// The matcher's state as a whole: measuring, saving and restoring it.
#include <algorithm>
#include <bit>
#include <utility>

#include "operators/detect/pattern/matcher.hpp"

namespace ep::pattern {
namespace {

// Writes a state in full where it first occurs, and after that its place among those written.
class RunWriter {
 public:
  RunWriter(StateWriter& out, const Automaton& automaton, StartId newest)
      : out_(out), automaton_(automaton), newest_(newest), places_(automaton.size()) {}

  void operator()(const Run& run) {
    std::size_t& place = places_[run.state];
    out_.number(place);
    if (place == 0) {
      automaton_.save(out_, run.state);
      place = ++written_;
    }
    run.starts.save(out_, newest_);
    out_.text(run.bindings);
  }

 private:
  StateWriter& out_;
  const Automaton& automaton_;
  StartId newest_;
  std::vector<std::size_t> places_;  // From 1.
  std::size_t written_ = 0;
};

void save_runs(StateWriter& out, const Context& context, RunWriter& write) {
  std::span<const Shelf> shelves;
  if (context.extras) shelves = context.extras->crowd.shelves();
  std::size_t shelved = 0;
  for (const Shelf& shelf : shelves) shelved += shelf.size();
  out.number(context.runs.size() + shelved);
  out.flag(shelved > 0);
  for (const Run& run : context.runs) write(run);
  for (const Shelf& shelf : shelves) shelf.for_each([&](const Run& run) { write(run); });
}

// Whether each bound is a start of this context, or a lower bound that has expired.
bool lies_within(const StartSet& set, const StartLog& log, ContextId id, const Context& context) {
  const auto is_own = [&](StartId start) { return log.holds(start) && log[start].context == id; };
  const auto stretches = set.stretches();
  return std::all_of(stretches.begin(), stretches.end(), [&](const StartSet::Stretch& stretch) {
    return is_own(stretch.last) && (stretch.after < context.oldest || is_own(stretch.after));
  });
}

bool has_only_known_terms(const History& history, const Pattern& pattern) {
  TermSet terms = 0;
  for (std::size_t i = 0; i < history.size(); ++i) terms |= history[i].terms;
  return std::cmp_less_equal(std::bit_width(terms), pattern.terms.size());
}

}  // namespace

std::size_t Matcher::bytes() const {
  std::size_t total = automaton_.bytes() + starts_.bytes();
  contexts_.for_each([&](const Context& context) { total += context.bytes(); });
  return total;
}

void Matcher::for_each_context(const std::function<void(const Key&, std::size_t)>& visit) const {
  contexts_.for_each([&](const Context& context) {
    std::size_t total = context.bytes();
    for (StartId start = context.oldest; start != 0; start = starts_.next(start)) total += sizeof(Start);
    visit(context.key, total);
  });
}

void Matcher::save(StateWriter& out) const {
  out.number(serial_);
  out.number(counters_.started);
  out.number(counters_.expired);
  starts_.save(out);
  out.number(contexts_.size());
  RunWriter write{out, automaton_, starts_.last()};
  contexts_.for_each([&](const Context& context) {
    out.text(context.key.json);
    out.number(context.oldest - starts_.first());
    save_runs(out, context, write);
    out.flag(context.extras != nullptr);
    if (!context.extras) return;
    context.extras->history.save(out);
    out.text(context.extras->trail);
  });
}

void Matcher::restore(StateReader& in) {
  automaton_ = Automaton{*pattern_, *conditions_};
  contexts_ = {};
  starts_ = {};
  sightings_.clear();

  serial_ = in.number();
  counters_.started = in.number();
  counters_.expired = in.number();
  starts_.restore(in);
  std::vector<StateId> states;
  for (std::size_t left = in.count(); left > 0; --left) restore_context(in, states);
  automaton_limit_ = 2 * automaton_.bytes() + options_.thresholds.automaton_bytes;
}

void Matcher::restore_context(StateReader& in, std::vector<StateId>& states) {
  Key key;
  key.assign(in.text());
  if (contexts_.find(key) != kNoContext) StateReader::fail();
  const ContextId id = contexts_.add(key);
  Context& context = contexts_[id];
  context.oldest = starts_.first() + in.number();
  starts_.claim(id, context);

  context.runs.resize(in.count());
  const bool crowded = in.flag();
  for (Run& run : context.runs) {
    const std::size_t place = in.index(states.size() + 1);
    run.state = place == 0 ? states.emplace_back(automaton_.restore(in)) : states[place - 1];
    run.starts.restore(in, starts_.last());
    if (run.state == kNoThreads || !lies_within(run.starts, starts_, id, context)) StateReader::fail();
    run.bindings = in.text();
  }
  if (crowded) {
    gather_crowd(context);
    std::erase_if(context.runs, [](const Run& run) { return run.state == kNoThreads; });
    context.runs.shrink_to_fit();
  }
  if (!in.flag()) return;
  context.with_extras().history.restore(in);
  if (!has_only_known_terms(context.extras->history, *pattern_)) StateReader::fail();
  context.extras->trail = in.text();
}

// Some patterns have more states than memory. Only those that a run is in are saved.
void Matcher::shrink_automaton() {
  StateWriter saved;
  save(saved);
  StateReader reader{saved.bytes()};
  restore(reader);
}

}  // namespace ep::pattern

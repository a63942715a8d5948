#include "operators/throttle/throttle.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "operators/types/key_spelling.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/text.hpp"

namespace ep::operators {

Throttle::Limit::Limit(sql::Expression expression, std::int64_t least)
    : expression_(std::move(expression)), least_(least) {
  try {
    if (expression_.is_constant()) constant_ = evaluate({});
  } catch (const RecordError& error) {
    throw UsageError{error.what()};
  }
  if (constant_ == 0 && expression_.text().find('/') != std::string_view::npos)
    throw UsageError{fmt::format("{} {} comes to 0; give the length of the window with --per",
                                 expression_.label(), excerpt(expression_.text()))};
}

std::uint64_t Throttle::Limit::evaluate(const Event& event) const {
  const Value value = expression_.evaluate(event);
  const std::optional<Value> number = coerce(value, Type::kBigint, {}, expression_.arena());
  if (!number || number->is_null() || number->as_integer() < least_) {
    throw RecordError{
        fmt::format("{} needs a whole number from {} up, not {}", expression_.label(), least_, show(value))};
  }
  return static_cast<std::uint64_t>(number->as_integer());
}

Throttle::Throttle(const Options& options, const sql::Language& language)
    : options_(options),
      rate_(sql::Compiler{language, projection_}.expression("--rate", options.rate), 0),
      dimensions_({language, projection_}, "--dimensions",
                  options.dimensions ? std::vector{*options.dimensions} : std::vector<std::string>{}) {
  if (options.per <= Duration::zero()) throw UsageError{"--per must be longer than 0"};
  const sql::Compiler compiler{language, projection_};
  if (options.cardinality)
    cardinality_.emplace(compiler.expression("--cardinality", *options.cardinality), 1);
  if (options.class_name) class_name_ = compiler.expression("--class", *options.class_name);
}

Needs Throttle::needs() const {
  Needs needs = needs_on(options_.clock, Needs::Order::kEventTime);
  needs.has_keys = class_name_ || (options_.dimensions && !cardinality_);
  return needs;
}

void Throttle::route(const Event& event, Router& router) {
  const std::string_view dimensions = dimensions_.evaluate(event);
  key_.buffer().clear();
  key_.text(class_name_of(event));
  if (!cardinality_) key_.buffer().append(dimensions);

  StateWriter& payload = router.send(key_.bytes());
  payload.number(rate_.of(event));
  if (cardinality_) {
    payload.text(dimensions);
    payload.number(cardinality_->of(event));
  }
  write_event(payload, event);
}

// The default class is empty here, which keeps the usual key short.
std::string_view Throttle::class_name_of(const Event& event) {
  if (!class_name_) return "";
  const Value value = class_name_->evaluate_verbatim(event);
  if (value.is_null()) throw RecordError{fmt::format("--class is NULL: {}", excerpt(class_name_->text()))};
  name_.clear();
  append_plain_text(name_, value, class_name_->arena());
  return name_.view();
}

void Throttle::on_arrival(StateReader& payload, ThrottleState& state, Step& step) {
  const std::uint64_t rate = payload.number();
  PassTimes* times = &state.times;
  if (cardinality_) {
    if (!state.recent) state.recent = std::make_unique<RecentDimensions>();
    const std::string_view dimensions = payload.text();
    times = &state.recent->use(dimensions, payload.number());
  }
  ClassCounts& counts = counts_of(StateReader{step.key()}.text());
  counts.first_sequence = std::min(counts.first_sequence, step.sequence());

  const Event event = read_event(payload);
  times->drop_through(step.time() - options_.per);
  if (times->size() < rate) {
    times->add(step.time());
    ++counts.passed;
    step.emit(event);
    // A key is forgotten only when its window is empty, so forgetting changes no result.
    if (!cardinality_) step.set_timer(timer_for(step.time() + options_.per));
    return;
  }
  ++counts.overflowed;
  if (options_.overflow) step.emit(event, *options_.overflow);
  if (times->size() == 0 && !cardinality_) step.forget();
}

Throttle::ClassCounts& Throttle::counts_of(std::string_view class_name) {
  const auto known = classes_.find(class_name);
  return known != classes_.end() ? known.value() : classes_[std::string{class_name}];
}

void Throttle::save_state(const ThrottleState& state, StateWriter& out) const {
  if (cardinality_) return state.recent->save(out);
  state.times.save(out);
}

void Throttle::restore_state(ThrottleState& state, StateReader& in) {
  if (!cardinality_) return state.times.restore(in);
  state.recent = std::make_unique<RecentDimensions>();
  state.recent->restore(in);
}

void Throttle::absorb(KeyedLogic& replica) {
  TextMap<ClassCounts>& theirs = static_cast<Throttle&>(replica).classes_;
  for (const auto& [name, other] : theirs) {
    ClassCounts& counts = counts_of(name);
    counts = {std::min(counts.first_sequence, other.first_sequence), counts.passed + other.passed,
              counts.overflowed + other.overflowed};
  }
  theirs.clear();
}

std::uint64_t Throttle::overflowed() const {
  std::uint64_t total = 0;
  for (const auto& [name, counts] : classes_) total += counts.overflowed;
  return total;
}

void Throttle::say_totals(Output& out) const {
  if (options_.overflow || overflowed() == 0) return;
  out.warn(fmt::format("shed {} over the rate (--overflow FILE would keep them)",
                       count_of(overflowed(), "event")));
}

void Throttle::report(Stats& stats, std::size_t /*keys*/, std::size_t /*waiting_events*/) const {
  std::map<std::uint64_t, std::string> names;
  for (const auto& [name, counts] : classes_) names[counts.first_sequence] = name;
  Stats classes;
  for (const auto& [sequence, name] : names) {
    Stats counts;
    counts.add("pass", classes_.at(name).passed);
    counts.add("overflow", classes_.at(name).overflowed);
    classes.add_raw(class_name_ ? name : "default", counts.json());
  }
  stats.add("overflow", overflowed());
  stats.add_raw("classes", classes.json());
}

std::string Throttle::show_key(std::string_view key) const {
  StateReader in{key};
  const std::string_view class_name = in.text();
  return in.at_end() ? excerpt(class_name) : types::show_key(in.rest());
}

void Throttle::save(StateWriter& out) const {
  out.number(classes_.size());
  for (const auto& [name, counts] : classes_) {
    out.text(name);
    for (const std::uint64_t number : {counts.first_sequence, counts.passed, counts.overflowed})
      out.number(number);
  }
}

void Throttle::restore(StateReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    ClassCounts& counts = counts_of(in.text());
    counts = {in.number(), in.number(), in.number()};
  }
}

}  // namespace ep::operators

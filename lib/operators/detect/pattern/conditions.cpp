#include "operators/detect/pattern/conditions.hpp"

#include <algorithm>

#include "operators/detect/pattern/equality_hash.hpp"
#include "operators/detect/pattern/names.hpp"

namespace ep::pattern {
namespace {

// For columns that are read from every event, whatever it stands for.
constexpr TermSet kEveryEvent = ~TermSet{0};

// What a part of a condition reads.
struct Reach {
  bool event = false;
  bool previous = false;
  TermSet terms = 0;

  bool only_event() const { return terms == 0 && (event || previous); }
  bool only_terms() const { return terms != 0 && !event && !previous; }
};

void survey(const Pattern& pattern, TermId reader, const sql::Node& node, Reach& reach) {
  if (node.is_call("PREV")) reach.previous = true;
  if (node.kind == sql::Node::Kind::kProperty) {
    const TermId owner = resolve_in_condition(pattern, reader, node).value_or(reader);
    if (owner == reader) reach.event = true;
    if (owner != reader) reach.terms |= only(owner);
  }
  for (const sql::Node& argument : node.arguments) survey(pattern, reader, argument, reach);
}

Reach reach_of(const Pattern& pattern, TermId reader, const sql::Node& node) {
  Reach reach;
  survey(pattern, reader, node, reach);
  return reach;
}

}  // namespace

// Compiles parts of one term's condition, so that its names read the right event.
class Conditions::Binder final : public sql::Bindings {
 public:
  Binder(Conditions& conditions, TermId reader, json::Projection& projection)
      : conditions_(conditions),
        pattern_(conditions.pattern_),
        reader_(reader),
        plain_(conditions.language_, projection),
        bound_(conditions.language_, projection, this) {}

  sql::Expression expression(const sql::Node& node) { return bound_.expression(kLabel, pattern_.text, node); }
  sql::Expression predicate(const sql::Node& node) { return bound_.predicate(kLabel, pattern_.text, node); }

  std::optional<sql::Binding> bind_property(const sql::Node& property) override {
    const std::optional<TermId> owner = resolve_in_condition(pattern_, reader_, property);
    if (owner && *owner != reader_) return bind_earlier(property, *owner);
    const std::size_t skipped = owner ? 1 : 0;
    if (depth_ > 0) return bind_previous(property, skipped);
    if (contains(conditions_.deferred_, reader_)) return bind_own(property, skipped);
    if (!owner) return std::nullopt;
    const sql::Node rest = without_first_names(property, 1);
    auto inner = std::make_shared<sql::Expression>(plain_.expression(kLabel, pattern_.text, rest));
    return sql::Binding{[inner](const Event& event, Arena&) { return inner->evaluate_verbatim(event); },
                        inner->type(), property.names.size()};
  }

  std::optional<sql::Binding> bind_call(const sql::Node& call) override {
    if (!call.is_call("PREV")) return std::nullopt;
    if (call.arguments.size() != 1) {
      throw Diagnostic{call.span, "PREV takes one argument", "write PREV(temp)"};
    }
    const std::size_t depth = ++depth_;
    conditions_.previous_depth_ = std::max(conditions_.previous_depth_, depth);
    auto inner = std::make_shared<sql::Expression>(expression(call.arguments[0]));
    --depth_;
    const auto read = [&state = conditions_, inner, depth](const Event& event, Arena&) {
      return row_before(state, depth).empty() ? Value{} : inner->evaluate_verbatim(event);
    };
    return sql::Binding{read, inner->type()};
  }

 private:
  static std::string_view row_before(const Conditions& state, std::size_t depth) {
    return skip_columns(state.payload_->previous, (depth - 1) * (state.previous_.size() + 1));
  }

  template <typename Row>
  sql::Binding binding(const sql::Node& property, Columns::Reader reader, Row row) {
    return {[&state = conditions_, reader, row](const Event&, Arena&) { return reader(row(state)); },
            reader.type, property.names.size()};
  }

  sql::Binding bind_own(const sql::Node& property, std::size_t skipped) {
    return binding(property, conditions_.own_.add(plain_, pattern_.text, property, skipped, only(reader_)),
                   [](const Conditions& state) { return std::string_view{state.payload_->own}; });
  }

  sql::Binding bind_previous(const sql::Node& property, std::size_t skipped) {
    return binding(property, conditions_.previous_.add(plain_, pattern_.text, property, skipped, kEveryEvent),
                   [depth = depth_](const Conditions& state) { return row_before(state, depth); });
  }

  sql::Binding bind_earlier(const sql::Node& property, TermId source) {
    const Columns::Reader reader = conditions_.offered_.add(plain_, pattern_.text, property, 1, only(source));
    conditions_.last_stage_.resize(conditions_.offered_.size());
    // Terms are compiled in order, so this reader is the last so far.
    conditions_.last_stage_[reader.column] = pattern_.terms[reader_].place.stage;
    return binding(property, reader, [](const Conditions& state) { return state.bindings_; });
  }

  Conditions& conditions_;
  const Pattern& pattern_;
  TermId reader_;
  sql::Compiler plain_;
  sql::Compiler bound_;
  std::size_t depth_ = 0;  // How many PREV enclose the node in hand.
};

Conditions::Conditions(const Pattern& pattern, const sql::Language& language, json::Projection& projection)
    : pattern_(pattern), language_(language), rules_(pattern.terms.size()) {
  for (TermId term = 0; term < pattern.terms.size(); ++term) {
    if (pattern.terms[term].condition) diagnosing(kLabel, pattern.text, [&] { compile(term, projection); });
  }
}

void Conditions::compile(TermId term, json::Projection& projection) {
  const sql::Node& condition = *pattern_.terms[term].condition;
  const Reach reach = reach_of(pattern_, term, condition);
  if (reach.previous || reach.terms != 0) {
    deferred_ |= only(term);
  } else {
    immediate_ |= only(term);
  }
  if (reach.terms != 0) readers_ |= only(term);
  if (const TermSet negated = reach.terms & pattern_.negated_terms()) {
    private_readers_ |= only(term);
    private_sources_ |= negated;
  }
  Binder binder{*this, term, projection};
  rules_[term].test = binder.predicate(condition);
  if (!contains(private_readers_, term)) find_equalities(term, condition, binder);
}

void Conditions::find_equalities(TermId term, const sql::Node& condition, Binder& binder) {
  if (condition.is_call("AND")) {
    for (const sql::Node& conjunct : condition.arguments) find_equalities(term, conjunct, binder);
  }
  if (!condition.is_call("=")) return;
  for (const std::size_t side : {0U, 1U}) {
    const sql::Node& own = condition.arguments[side];
    const sql::Node& other = condition.arguments[1 - side];
    if (!reach_of(pattern_, term, own).only_event() || !reach_of(pattern_, term, other).only_terms()) {
      continue;
    }
    sql::Expression event_side = binder.expression(own);
    sql::Expression bound_side = binder.expression(other);
    if (!has_equality_hash(event_side.type().id) || !has_equality_hash(bound_side.type().id)) continue;
    rules_[term].event_sides.push_back(std::move(event_side));
    rules_[term].bound_sides.push_back(std::move(bound_side));
    equalities_ |= only(term);
  }
}

void Conditions::extract(const Event& event, TermSet terms, Payload& payload) const {
  own_.extract(event, terms, payload.own);
  offered_.extract(event, terms, payload.offered);
  previous_.extract(event, kEveryEvent, payload.previous);
  // One column more, so that the row of an event is never empty.
  if (uses_previous()) payload.previous += '\n';
}

void Conditions::link(Payload& payload, std::string& trail) const {
  const std::size_t unreachable = skip_columns(trail, (previous_depth_ - 1) * (previous_.size() + 1)).size();
  payload.previous.append(trail, 0, trail.size() - unreachable);
  trail.swap(payload.previous);
}

bool Conditions::holds(TermId term, std::string_view bindings) {
  bindings_ = bindings;
  try {
    return rules_[term].test->holds(Event{});
  } catch (const RecordError& error) {
    if (!failure_) failure_ = error.what();
    return false;
  }
}

TermSet Conditions::judge(TermSet terms, TermSet doubtful, std::string_view bindings) {
  for_each_term(terms & doubtful, [&](TermId term) {
    if (!holds(term, bindings)) terms &= ~only(term);
  });
  return terms;
}

std::string Conditions::bind(TermId source, std::string_view bindings) const {
  // What nothing will read again is forgotten, so that partial matches which differ only there become one.
  const std::uint32_t stage = pattern_.terms[source].place.stage;
  std::string bound;
  for (std::size_t column = 0; column < offered_.size(); ++column) {
    if (offered_[column].terms == only(source)) {
      bound += cell_of(payload_->offered, column);
    } else if (last_stage_[column] >= stage) {
      bound += cell_of(bindings, column);
    }
    bound += '\n';
  }
  return bound;
}

std::optional<std::uint64_t> Conditions::hash_of_event(TermId term) {
  try {
    return hash_of(rules_[term].event_sides);
  } catch (const RecordError& error) {
    if (!failure_) failure_ = error.what();
    return std::nullopt;
  }
}

std::optional<std::uint64_t> Conditions::hash_of_bindings(TermId term, std::string_view bindings) {
  bindings_ = bindings;
  try {
    return hash_of(rules_[term].bound_sides);
  } catch (const RecordError&) {
    return std::nullopt;  // No event can meet this condition, and none is to blame for that.
  }
}

std::optional<std::uint64_t> Conditions::hash_of(const std::vector<sql::Expression>& sides) const {
  std::uint64_t hash = 0;
  for (const sql::Expression& side : sides) {
    const Value value = side.evaluate(Event{});
    if (value.is_null()) return std::nullopt;
    hash = std::rotl(hash, 1) ^ equality_hash(value, language_.zone, side.arena());
  }
  return hash;
}

}  // namespace ep::pattern

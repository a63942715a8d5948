// The keys and the assignments of ep-aggregate, compiled. An assignment is split in two: the arguments of its
// aggregates are evaluated for each event, and the rest of it for each result.
#pragma once

#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "host/cli/tool.hpp"
#include "operators/common/key_expression.hpp"
#include "sql/aggregates/call.hpp"

namespace ep::aggregate {

struct Query {
  // The name of a key may be empty.
  std::vector<cli::Assignment> keys;
  std::vector<cli::Assignment> assignments;
  sql::Language language;
};

// Expressions point into it, so it stays where it is.
class Formulas {
 public:
  // What a result has besides its keys, its aggregates and its earlier assignments.
  enum class Scope { kNothing, kWindowBounds, kEvent };

  struct Key {
    std::string name;  // May be empty in Scope::kEvent.
    sql::Node syntax;
  };
  struct Assignment {
    std::string name;
    sql::Expression expression;
    Value value;
  };
  struct Lag {
    sql::Expression expression;
    std::uint64_t distance;
  };
  // What evaluate() reads besides the aggregates. The caller sets these for each result.
  struct Inputs {
    std::vector<Value> keys;
    std::vector<Value> properties;
    std::vector<Value> lags;
    EventTime window_start;
    EventTime window_end;
  };

  // Throws UsageError.
  Formulas(const Query& query, Scope scope, aggregates::Extent extent, json::Projection& projection);
  Formulas(const Formulas&) = delete;

  operators::KeyExpression& key() { return key_; }
  const std::vector<Key>& keys() const { return keys_; }
  const std::vector<Assignment>& assignments() const { return assignments_; }
  // In Scope::kEvent: what the assignments read of the event itself, and of earlier ones.
  const std::vector<sql::Expression>& properties() const { return properties_; }
  const std::vector<Lag>& lags() const { return lags_; }
  Inputs& inputs() { return inputs_; }

  // Writes what the event gives to each aggregate. Throws RecordError.
  void write_samples(const Event& event, StateWriter& out);

  // Reads that. `accumulators` may be empty at first.
  void add_samples(StateReader& in, aggregates::Accumulators& accumulators, aggregates::Order order,
                   aggregates::Pane pane);
  void expire(aggregates::Accumulators& accumulators, aggregates::Pane first_kept);
  void save(const aggregates::Accumulators& accumulators, StateWriter& out) const;
  void restore(aggregates::Accumulators& accumulators, StateReader& in);

  // Both throw RecordError. The results of the first serve until the accumulators change.
  void read_aggregates(aggregates::Accumulators& accumulators);
  // Appends the value of an assignment as JSON. They must be evaluated in order.
  void evaluate(std::size_t assignment, Buffer& out);

  // Takes over what another replica would warn of.
  void absorb(Formulas& other);
  // Warns once of each aggregate that has left out values.
  void warn(Output& out);

 private:
  class Binder;

  struct Aggregate {
    std::string identity;  // Equal calls share an accumulator.
    aggregates::Call call;
    Value result;
    bool has_warned = false;
  };

  // The aggregates that read alike. The first reads for all of them.
  using Readers = std::vector<std::size_t>;

  void name_key(const cli::Assignment& key);
  void refuse_taken_name(std::string_view label, const std::string& name) const;

  Scope scope_;
  operators::KeyExpression key_;
  std::vector<Key> keys_;
  std::vector<Assignment> assignments_;
  std::vector<Aggregate> aggregates_;
  std::vector<Readers> readers_;
  std::vector<aggregates::Factory> factories_;
  std::vector<sql::Expression> properties_;
  std::vector<Lag> lags_;
  Inputs inputs_;
  Arena arena_;
};

}  // namespace ep::aggregate

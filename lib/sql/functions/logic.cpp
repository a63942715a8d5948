// Three-valued logic.
#include "sql/compiler/evaluator.hpp"
#include "sql/functions/families.hpp"

namespace ep::functions {
namespace {

using sql::Truth;

// AND stops at the first FALSE, and OR at the first TRUE.
template <Truth Decisive>
class Junction final : public sql::Condition {
 public:
  explicit Junction(sql::Call& call) : Condition(call.site) {
    for (sql::Operand& operand : call.operands) conditions_.push_back(std::move(operand.evaluator));
  }

  Truth test(const Event& event) override {
    Truth result = sql::to_truth(Decisive == Truth::kFalse);
    for (const auto& condition : conditions_) {
      const Truth truth = condition->test(event);
      if (truth == Decisive) return truth;
      if (truth == Truth::kUnknown) result = truth;
    }
    return result;
  }

 private:
  std::vector<std::unique_ptr<Evaluator>> conditions_;
};

class Negation final : public sql::Condition {
 public:
  explicit Negation(sql::Call& call) : Condition(call.site), operand_(std::move(call.operands.front())) {}

  Truth test(const Event& event) override {
    const Truth truth = operand_.test(event);
    return truth == Truth::kUnknown ? truth : sql::to_truth(truth == Truth::kFalse);
  }

 private:
  sql::Operand operand_;
};

}  // namespace

void add_logic(Registry& registry) {
  registry.add({
      .name = "AND",
      .syntax = "a AND b",
      .parameters = {{"each side", Type::kBoolean}, {"each side", Type::kBoolean, kRepeated}},
      .returns = Type::kBoolean,
      .summary =
          "FALSE if either is FALSE, else NULL if either is NULL, else TRUE. Stops at the first FALSE.",
      .examples = {{"TRUE AND NULL", "null"}, {"NULL AND FALSE", "false"}},
      .specialize = sql::make<Junction<Truth::kFalse>>,
  });
  registry.add({
      .name = "OR",
      .syntax = "a OR b",
      .parameters = {{"each side", Type::kBoolean}, {"each side", Type::kBoolean, kRepeated}},
      .returns = Type::kBoolean,
      .summary = "TRUE if either is TRUE, else NULL if either is NULL, else FALSE. Stops at the first TRUE.",
      .examples = {{"NULL OR TRUE", "true"}, {"FALSE OR NULL", "null"}},
      .specialize = sql::make<Junction<Truth::kTrue>>,
  });
  registry.add({
      .name = "NOT",
      .syntax = "NOT condition",
      .parameters = {{"the condition", Type::kBoolean}},
      .returns = Type::kBoolean,
      .summary = "The opposite of condition, or NULL if that is NULL.",
      .examples = {{"NOT 1 = 2", "true"}, {"NOT NULL", "null"}},
      .specialize = sql::make<Negation>,
  });
  registry.add({
      .name = "IS TRUE",
      .syntax = "condition IS [NOT] TRUE",
      .parameters = {{"the condition", Type::kBoolean}},
      .returns = Type::kBoolean,
      .nulls = Nulls::kPass,
      .summary = "Whether condition is TRUE. Never NULL.",
      .examples = {{"(1 < NULL) IS TRUE", "false"}},
      .body = [](Arguments args) { return Value::boolean(args[0].is_true()); },
  });
  registry.add({
      .name = "IS FALSE",
      .syntax = "condition IS [NOT] FALSE",
      .parameters = {{"the condition", Type::kBoolean}},
      .returns = Type::kBoolean,
      .nulls = Nulls::kPass,
      .summary = "Whether condition is FALSE. Never NULL.",
      .examples = {{"(1 < NULL) IS NOT FALSE", "true"}},
      .body = [](Arguments args) { return Value::boolean(args[0].is_false()); },
  });
  registry.add({
      .name = "IS UNKNOWN",
      .syntax = "condition IS [NOT] UNKNOWN",
      .parameters = {{"the condition", Type::kBoolean}},
      .returns = Type::kBoolean,
      .nulls = Nulls::kPass,
      .summary = "Whether condition is NULL.",
      .examples = {{"(1 < NULL) IS UNKNOWN", "true"}},
      .body = [](Arguments args) { return Value::boolean(args[0].is_null()); },
  });
}

}  // namespace ep::functions

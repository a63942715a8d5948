// Functions that choose one of their arguments.
#include <fmt/format.h>

#include "sql/compiler/check.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/relations.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep::functions {
namespace {

// Gives the results of all branches one type, as far as their types are known before any input.
class Widening {
 public:
  void add(const sql::Operand& branch) {
    const Type type = branch.type.id;
    if (type == Type::kAny || type == Type::kJson || type == Type::kNumber || type == Type::kTemporal) {
      has_unknown_ = true;
    } else if (const std::optional<FullType> known = common_type(known_, branch.type)) {
      known_ = *known;
    } else {
      throw Diagnostic{
          branch.site().span,
          fmt::format("this is {}, but an earlier result is {}", describe(type), describe(known_.id)),
          "convert one of them with CAST"};
    }
    all_ = common_type(all_, branch.type).value_or(Type::kAny);
  }

  FullType type() const { return all_; }

  Value apply(Value value, const sql::Site& site) const {
    // A property keeps its bytes, and is at least as wide as any integer.
    if (value.type() == Type::kJson && known_.id <= Type::kBigint) return value;
    if (value.full_type() != known_) value = widen(value, known_, site.zone(), site.arena());
    if (!has_unknown_) return value;
    // A literal such as '' is a default that was chosen, and no event's mark for a missing value.
    if (value.type() == Type::kString) return value.loose(value.is_loose() || !stands_for_nothing(value));
    return is_integer(value.type()) ? Value::bigint(value.as_integer()).loose() : value;
  }

 private:
  FullType known_ = Type::kNull;
  FullType all_ = Type::kNull;
  bool has_unknown_ = false;
};

// The operands are a condition and a result, any number of times, and then the result for when none holds.
class Case final : public sql::Evaluator {
 public:
  explicit Case(sql::Call& call) : Evaluator(call.site), operands_(std::move(call.operands)) {
    for (std::size_t i = 0; i + 1 < operands_.size(); i += 2) {
      sql::check_type(operands_[i], Type::kBoolean, "a condition");
      widening_.add(operands_[i + 1]);
    }
    widening_.add(operands_.back());
    call.type = widening_.type();
  }

  Value evaluate(const Event& event) override {
    std::size_t i = 0;
    while (i + 1 < operands_.size() && operands_[i].test(event) != sql::Truth::kTrue) i += 2;
    return widening_.apply(operands_[std::min(i + 1, operands_.size() - 1)].evaluate(event), site());
  }

 private:
  std::vector<sql::Operand> operands_;
  Widening widening_;
};

class Coalesce final : public sql::Evaluator {
 public:
  explicit Coalesce(sql::Call& call) : Evaluator(call.site), operands_(std::move(call.operands)) {
    for (const sql::Operand& operand : operands_) widening_.add(operand);
    call.type = widening_.type();
  }

  Value evaluate(const Event& event) override {
    for (const sql::Operand& operand : operands_) {
      if (const Value value = operand.evaluate(event); !value.is_null()) {
        return widening_.apply(value, site());
      }
    }
    return {};
  }

 private:
  std::vector<sql::Operand> operands_;
  Widening widening_;
};

template <int Sign>
Value extreme_argument(Arguments args) {
  Value best = args[0];
  bool loose = false;
  for (const Value value : args.all()) {
    if (compare(value, best, args.zone(), args.arena()) * Sign > 0) best = value;
    loose = loose || value.is_loose();
  }
  best = widen(best, common_type_of(args.all(), args.arena()), args.zone(), args.arena());
  return best.loose(loose && is_integer(best.type()));
}

std::unique_ptr<sql::Evaluator> check_extreme(sql::Call& call) {
  check_comparable(call);
  call.type = Type::kNull;
  for (const sql::Operand& operand : call.operands) {
    call.type = common_type(call.type, operand.type).value_or(Type::kAny);
  }
  return nullptr;
}

}  // namespace

void add_conditional(Registry& registry) {
  registry.add({
      .name = "CASE",
      .syntax = "CASE WHEN condition THEN result [WHEN ...] [ELSE result] END\n"
                "CASE value WHEN item [, item...] THEN result [WHEN ...] [ELSE result] END",
      .parameters = {{"part", Type::kJson, kRepeated}},
      .chooses = true,
      .summary = "The result of the first WHEN that holds, else that of the ELSE, else NULL. Only that "
                 "result is evaluated.",
      .examples = {{"CASE WHEN 1 > 2 THEN 'a' ELSE 'b' END", R"("b")"},
                   {"CASE 3 WHEN 1, 3 THEN 1 ELSE 2.50 END", "1.00"}},
      .specialize = sql::make<Case>,
  });
  registry.add({
      .name = "IF",
      .parameters = {{"condition", Type::kBoolean}, {"a", Type::kJson}, {"b", Type::kJson}},
      .chooses = true,
      .summary = "a if condition is TRUE, else b.",
      .examples = {{"IF(1 > NULL, 'yes', 'no')", R"("no")"}},
      .specialize = sql::make<Case>,
  });
  registry.add({
      .name = "COALESCE",
      .parameters = {{"value", Type::kJson}, {"value", Type::kJson, kRepeated}},
      .chooses = true,
      .summary = "The first value that is not NULL. Later ones are not evaluated.",
      .examples = {{"COALESCE(NULL, 2, 3)", "2"}},
      .specialize = sql::make<Coalesce>,
  });
  registry.add({
      .name = "IFNULL",
      .parameters = {{"value", Type::kJson}, {"replacement", Type::kJson}},
      .chooses = true,
      .summary = "replacement if value is NULL, else value.",
      .examples = {{"IFNULL(NULL, 'none')", R"("none")"}},
      .specialize = sql::make<Coalesce>,
  });
  registry.add({
      .name = "NULLIF",
      .parameters = {{"a", Type::kJson}, {"b"}},
      .derive = [](std::span<const FullType> types) { return types[0]; },
      .nulls = Nulls::kPass,
      .summary = "NULL if a equals b, else a.",
      .examples = {{"NULLIF(0, 0)", "null"}, {"NULLIF(5, 0)", "5"}},
      .body =
          [](Arguments args) {
            return are_equal(args[0], args[1], args.zone(), args.arena()) ? Value{} : args[0];
          },
  });
  registry.add({
      .name = "GREATEST",
      .parameters = {{"value"}, {"value", Type::kAny, kRepeated}},
      .summary = "The greatest value, or NULL if any is NULL.",
      .examples = {{"GREATEST(1, 3, 2.5)", "3.0"}, {"GREATEST(1, NULL)", "null"}},
      .body = extreme_argument<1>,
      .specialize = check_extreme,
  });
  registry.add({
      .name = "LEAST",
      .parameters = {{"value"}, {"value", Type::kAny, kRepeated}},
      .summary = "The least value, or NULL if any is NULL.",
      .examples = {{"LEAST('pear', 'apple')", R"("apple")"}},
      .body = extreme_argument<-1>,
      .specialize = check_extreme,
  });
}

}  // namespace ep::functions

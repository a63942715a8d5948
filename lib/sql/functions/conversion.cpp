// CAST, TRY_CAST and TYPEOF.
#include <fmt/format.h>

#include <algorithm>

#include "sql/compiler/evaluator.hpp"
#include "sql/functions/cast.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/nesting.hpp"
#include "sql/value/text.hpp"

namespace ep::functions {
namespace {

constexpr std::string_view kEpochHint = "an epoch number needs TO_TIMESTAMP_LTZ(number, precision)";

enum class OnFailure { kError, kNull };

template <OnFailure Failing>
class Cast final : public sql::Evaluator {
 public:
  explicit Cast(sql::Call& call)
      : Evaluator(call.site), operand_(std::move(call.operands.front())), target_(call.node.target) {
    call.type = target_->type;
    const Type from = operand_.type.id;
    if (may_cast(from, call.type.id)) return;
    throw Diagnostic{call.node.span, fmt::format("cannot cast {} to {}", describe(from), to_string(*target_)),
                     std::string{is_number(from) && has_date(call.type.id) ? kEpochHint : ""}};
  }

  Value evaluate(const Event& event) override {
    const Value value = operand_.evaluate(event);
    std::string cause;
    try {
      if (const std::optional<Value> result = cast(value, *target_, site().shared->workspace)) return *result;
    } catch (const RecordError& error) {
      cause = error.what();
    }
    if (Failing == OnFailure::kNull) return {};
    if (cause.empty() && is_raw_number(value) && has_date(target_->type.id)) cause = kEpochHint;
    site().fail(fmt::format("cannot cast {} to {}{}{}", show(value), to_string(*target_),
                            cause.empty() ? "" : ": ", cause));
  }

 private:
  sql::Operand operand_;
  std::shared_ptr<const sql::DeclaredType> target_;
};

// An array or a map shows the type of its first item that is not NULL.
void append_type(Buffer& out, Value value, Arena& arena) {
  const NestingGuard guard;
  value = decode(value, arena);
  out.append(to_string(value.full_type()));
  if (value.type() != Type::kArray && !has_entries(value.type())) return;
  out.push_back('<');
  if (value.type() == Type::kArray) {
    const auto elements = value.elements();
    const auto first = std::find_if(elements.begin(), elements.end(), [](Value v) { return !v.is_null(); });
    append_type(out, first == elements.end() ? Value{} : *first, arena);
  } else if (value.type() == Type::kMap) {
    const auto entries = value.entries();
    const auto first =
        std::find_if(entries.begin(), entries.end(), [](const Entry& e) { return !e.value.is_null(); });
    append_type(out, entries.empty() ? Value{} : entries.front().key, arena);
    out.append(", ");
    append_type(out, first == entries.end() ? Value{} : first->value, arena);
  } else {
    for (const Entry& field : value.entries()) {
      out.append(fmt::format("{}`{}` ", out.back() == '<' ? "" : ", ", field.key.text()));
      append_type(out, field.value, arena);
      check_value_size(out.size());
    }
  }
  out.push_back('>');
}

}  // namespace

void add_conversion(Registry& registry) {
  registry.add({
      .name = "CAST",
      .syntax = "CAST(value AS type)",
      .parameters = {{"value", Type::kJson}},
      .summary = "value as another type, or an error if it has no such form. A number too large for a "
                 "DECIMAL is NULL.",
      .examples = {{"CAST('12.7' AS INT)", "12"},
                   {"CAST(19.99 AS DECIMAL(5, 1))", "20.0"},
                   {"CAST(1e7 AS STRING)", R"("1.0E7")"},
                   {"CAST(ROW(1, 'a') AS ROW<n INT, s STRING>)", R"({"n":1,"s":"a"})"}},
      .specialize = sql::make<Cast<OnFailure::kError>>,
  });
  registry.add({
      .name = "TRY_CAST",
      .syntax = "TRY_CAST(value AS type)",
      .parameters = {{"value", Type::kJson}},
      .summary = "As CAST, but NULL where that would be an error.",
      .examples = {{"TRY_CAST('12abc' AS INT)", "null"}},
      .specialize = sql::make<Cast<OnFailure::kNull>>,
  });
  registry.add({
      .name = "TYPEOF",
      .parameters = {{"value"}, {"serializable", Type::kBoolean, kOptional}},
      .returns = Type::kString,
      .nulls = Nulls::kPass,
      .summary = "The type that value has in this event. The second argument changes nothing.",
      .examples = {{"TYPEOF(1.50)", "\"DECIMAL(3, 2)\""}, {"TYPEOF(ARRAY['a'])", R"("ARRAY<STRING>")"}},
      .body =
          [](Arguments args) {
            Buffer& out = args.scratch();
            append_type(out, args[0], args.arena());
            return args.keep(out.view());
          },
  });
}

}  // namespace ep::functions

#include "sql/compiler/expression.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "sql/compiler/check.hpp"
#include "sql/compiler/compile.hpp"
#include "sql/compiler/parser.hpp"

namespace ep::sql {

struct Expression::Program {
  Shared shared;
  Operand root;

  const Operand& start() {
    shared.workspace.arena.reset();
    return root;
  }
};

namespace {

enum class Purpose { kValue, kCondition };

Expression build(const Language& language, json::Projection& projection, Bindings* bindings,
                 std::string_view label, std::string_view text, const Node& node, Purpose purpose) {
  return diagnosing(label, text, [&] {
    auto program = std::make_unique<Expression::Program>();
    program->shared.label = label;
    program->shared.text = text;
    program->shared.workspace.zone = language.zone;
    program->root = compile(node, *language.functions, projection, bindings, program->shared);
    if (!program->shared.deterministic && language.is_nondeterministic) *language.is_nondeterministic = true;
    if (purpose == Purpose::kCondition) check_type(program->root, Type::kBoolean, "a condition");
    return Expression{std::move(program)};
  });
}

Node parse_labelled(std::string_view label, std::string_view text) {
  return diagnosing(label, text, [&] { return parse(text); });
}

}  // namespace

Expression::Expression(std::unique_ptr<Program> program) : program_(std::move(program)) {}
Expression::Expression(Expression&&) noexcept = default;
Expression& Expression::operator=(Expression&&) noexcept = default;
Expression::~Expression() = default;

Value Expression::evaluate(const Event& event) const { return decode(evaluate_verbatim(event), arena()); }

Value Expression::evaluate_verbatim(const Event& event) const { return program_->start().evaluate(event); }

bool Expression::holds(const Event& event) const { return program_->start().test(event) == Truth::kTrue; }

void Expression::append_json(Buffer& out, const Event& event) const {
  const Value value = evaluate_verbatim(event);
  const std::size_t size = out.size();
  try {
    ep::append_json(out, value);
  } catch (const RecordError& error) {
    out.truncate(size);
    program_->root.site().fail(error.what());
  }
}

Arena& Expression::arena() const { return program_->shared.workspace.arena; }

const std::string& Expression::label() const { return program_->shared.label; }

const std::string& Expression::text() const { return program_->shared.text; }

FullType Expression::type() const { return program_->root.type; }

bool Expression::is_deterministic() const { return program_->shared.deterministic; }

bool Expression::is_constant() const { return program_->root.constant.has_value(); }

std::optional<json::Slot> Expression::slot() const { return program_->root.slot; }

void Expression::refuse_constant() const {
  const std::optional<Value>& constant = program_->root.constant;
  if (!constant) return;
  const std::string hint = constant->type() == Type::kString
                               ? fmt::format("quotes make a string; for the property, use backticks: `{}`",
                                             excerpt(constant->text()))
                               : "name a property, in backticks if its name is unusual";
  throw UsageError{render({program_->root.site().span, "this is a constant, the same for every event", hint},
                          label(), text())};
}

Expression Compiler::expression(std::string_view label, std::string_view text) const {
  return expression(label, text, parse_labelled(label, text));
}

Expression Compiler::predicate(std::string_view label, std::string_view text) const {
  return predicate(label, text, parse_labelled(label, text));
}

Expression Compiler::expression(std::string_view label, std::string_view text, const Node& node) const {
  return build(language_, *projection_, bindings_, label, text, node, Purpose::kValue);
}

Expression Compiler::predicate(std::string_view label, std::string_view text, const Node& node) const {
  return build(language_, *projection_, bindings_, label, text, node, Purpose::kCondition);
}

}  // namespace ep::sql

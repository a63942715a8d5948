#include "sql/compiler/compile.hpp"

#include <fmt/format.h>

#include <map>

#include "core/base/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/wire.hpp"
#include "sql/compiler/check.hpp"
#include "sql/value/member.hpp"
#include "sql/value/text.hpp"

namespace ep::sql {
namespace {

constexpr std::string_view kEnvelope = "_ep";

class Property final : public Evaluator {
 public:
  Property(Site site, json::Slot slot) : Evaluator(site), slot_(slot) {}

  Value evaluate(const Event& event) override { return Value::json((*event.fields)[slot_]); }

 private:
  json::Slot slot_;
};

class Bound final : public Evaluator {
 public:
  Bound(Site site, Binding binding) : Evaluator(site), binding_(std::move(binding)) {}

  Value evaluate(const Event& event) override { return binding_.read(event, site().arena()); }

 private:
  Binding binding_;
};

class MemberAccess final : public Evaluator {
 public:
  MemberAccess(Site site, Operand object, std::span<const std::string> names)
      : Evaluator(site), object_(std::move(object)), names_(names.begin(), names.end()) {}

  Value evaluate(const Event& event) override { return member_at(object_.evaluate(event), names_); }

 private:
  Operand object_;
  std::vector<std::string> names_;
};

// Evaluates `body` with the subject, or with each of its elements, in the cell that a kElement reads.
class Scope final : public Evaluator {
 public:
  Scope(Site site, bool each, Operand subject) : Evaluator(site), each_(each), subject_(std::move(subject)) {}

  Binding element() const {
    return {[this](const Event&, Arena&) { return cell_; }, each_ ? Type::kAny : subject_.type};
  }
  void set_body(Operand body) { body_ = std::move(body); }

  Value evaluate(const Event& event) override {
    if (!each_) return with(subject_.evaluate(event), event);
    const Value array = subject_.decoded(event);
    if (array.is_null()) return {};
    if (array.type() != Type::kArray) {
      subject_.site().fail(fmt::format("expected an array, but it is {}", show(array)));
    }
    const std::span<Value> results = site().arena().make_array<Value>(array.elements().size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = with(array.elements()[i], event);
    return Value::array(results);
  }

 private:
  Value with(Value value, const Event& event) {
    cell_ = value;
    return body_.evaluate(event);
  }

  bool each_;
  Operand subject_;
  Operand body_;
  Value cell_;
};

// An event that has not been through a pipe has no text for its time and its stream.
Value whole_envelope(const Event& event, Arena& arena) {
  Event bare = event;
  bare.object = "{}";
  Buffer line;
  RecordWriter{}.append(line, bare);
  return Value::json(arena.keep(json::find_member(trim(line.view()), kEnvelope)));
}

Binding bind_envelope(const std::vector<std::string>& names, json::Projection& projection) {
  if (names.size() > 1 && names[1] == "time") {
    return {[](const Event& event, Arena&) {
              return event.time ? Value::timestamp_ltz(*event.time, kMillisecondDigits) : Value{};
            },
            {Type::kTimestampLtz, kMillisecondDigits},
            2};
  }
  if (names.size() > 1 && names[1] == "stream") {
    return {[](const Event& event, Arena&) {
              return event.stream.empty() ? Value{} : Value::string(event.stream);
            },
            Type::kString, 2};
  }
  projection.add_envelope();
  if (names.size() == 1) return {whole_envelope};
  return {[](const Event& event, Arena&) { return Value::json(event.envelope); }};
}

std::unique_ptr<Diagnostic> first_failure(std::span<Operand> operands) {
  for (Operand& operand : operands) {
    if (operand.failure) return std::move(operand.failure);
  }
  return nullptr;
}

class Compilation {
 public:
  Compilation(const Registry& registry, json::Projection& projection, Bindings* bindings, Shared& shared)
      : registry_(registry), projection_(projection), bindings_(bindings), shared_(shared) {}

  Operand operand(const Node& node) {
    switch (node.kind) {
      case Node::Kind::kLiteral:
        return constant_operand(site(node), node.literal.view(shared_.workspace.arena));
      case Node::Kind::kProperty: return property(node);
      case Node::Kind::kMember: return member_of_result(node);
      case Node::Kind::kEach:
      case Node::Kind::kWith: return scope(node);
      case Node::Kind::kElement: return element(node);
      case Node::Kind::kCall: break;
    }
    return call(node);
  }

 private:
  Site site(const Node& node) const { return {&shared_, node.span}; }

  Operand bound(const Node& node, Binding binding) const {
    const FullType type = binding.type;
    return {std::make_unique<Bound>(site(node), std::move(binding)), type};
  }

  Operand property(const Node& node) {
    std::optional<Binding> binding = bindings_ == nullptr ? std::nullopt : bindings_->bind_property(node);
    if (!binding && node.names.front() == kEnvelope) binding = bind_envelope(node.names, projection_);
    if (!binding) {
      const json::Slot slot = slots_[&node] = projection_.add(node.names);
      return {.evaluator = std::make_unique<Property>(site(node), slot), .slot = slot};
    }
    const auto rest = std::span{node.names}.subspan(std::min(binding->names_used, node.names.size()));
    Operand value = bound(node, std::move(*binding));
    return rest.empty() ? std::move(value) : member(node, std::move(value), rest);
  }

  Operand member_of_result(const Node& node) {
    const Node* array = &node.arguments.front();
    Operand object = operand(*array);
    if (array->kind == Node::Kind::kElement) {
      array = subject_;
    } else if (array->is_call("ITEM")) {
      array = &array->arguments.front();
    }
    if (const auto slot = slots_.find(array); slot != slots_.end()) {
      projection_.expect_in_elements(slot->second, node.names.front());
    }
    return member(node, std::move(object), node.names);
  }

  Operand member(const Node& node, Operand object, std::span<const std::string> names) {
    check_type(object, Type::kRow, "the value before the dot");
    const bool is_constant = object.constant.has_value();
    Operand result{.failure = std::move(object.failure)};
    result.evaluator = std::make_unique<MemberAccess>(site(node), std::move(object), names);
    if (is_constant) fold(result);
    return result;
  }

  Operand scope(const Node& node) {
    const bool each = node.kind == Node::Kind::kEach;
    Operand subject = operand(node.arguments[0]);
    if (each) check_type(subject, Type::kArray, "the value before []");
    if (!each && subject.constant) refuse_quoted_name(node.arguments[0], site(node));
    Operand result{.failure = std::move(subject.failure)};
    auto evaluator = std::make_unique<Scope>(site(node), each, std::move(subject));
    const Scope* outer = std::exchange(scope_, evaluator.get());
    const Node* outer_subject = std::exchange(subject_, &node.arguments.front());
    Operand body = operand(node.arguments[1]);
    subject_ = outer_subject;
    scope_ = outer;
    result.type = each ? Type::kArray : body.type;
    if (!result.failure) result.failure = std::move(body.failure);
    evaluator->set_body(std::move(body));
    result.evaluator = std::move(evaluator);
    return result;
  }

  Operand element(const Node& node) const {
    if (scope_ == nullptr) throw Diagnostic{node.span, "this cannot be evaluated on its own"};
    return bound(node, scope_->element());
  }

  Operand call(const Node& node) {
    if (std::optional<Binding> binding = bindings_ == nullptr ? std::nullopt : bindings_->bind_call(node)) {
      return bound(node, std::move(*binding));
    }
    Call checked{check_function(registry_, node), node, site(node)};
    for (const Node& argument : node.arguments) checked.operands.push_back(operand(argument));
    return build(checked);
  }

  // This is kept out of call(), which recurses, so that call()'s stack frame stays small.
  [[gnu::noinline]] Operand build(Call& checked) {
    const Function& function = checked.function;
    bool is_constant = true;
    for (const Operand& argument : checked.operands) is_constant = is_constant && argument.constant;
    if (is_constant && function.returns.id == Type::kBoolean) refuse_quoted_name(checked.node, checked.site);
    check_types(checked);
    Operand result{.failure = first_failure(
                       std::span{checked.operands}.first(function.chooses ? 1 : checked.operands.size()))};
    if (function.specialize != nullptr) result.evaluator = function.specialize(checked);
    if (!result.evaluator) result.evaluator = call_body(checked);
    result.type = checked.type;
    shared_.deterministic &= checked.deterministic;
    if (is_constant && checked.deterministic) fold(result);
    return result;
  }

  void fold(Operand& operand) {
    shared_.workspace.arena.reset();
    const Site where = operand.site();
    try {
      const FullType type = operand.type;
      operand = constant_operand(where, operand.evaluate({}));
      // CAST(NULL AS DOUBLE) still widens the other branches.
      if (operand.constant->is_null()) operand.type = type;
    } catch (const EvaluationError& error) {
      operand.failure = std::make_unique<Diagnostic>(error.diagnostic());
    }
  }

  const Registry& registry_;
  json::Projection& projection_;
  Bindings* bindings_;
  Shared& shared_;
  const Scope* scope_ = nullptr;
  const Node* subject_ = nullptr;  // The subject of scope_.
  std::map<const Node*, json::Slot> slots_;
};

}  // namespace

Operand compile(const Node& root, const Registry& registry, json::Projection& projection, Bindings* bindings,
                Shared& shared) {
  try {
    Operand result = Compilation{registry, projection, bindings, shared}.operand(root);
    if (result.failure) throw Diagnostic{*result.failure};
    return result;
  } catch (const RecordError& error) {
    throw Diagnostic{root.span, error.what()};
  }
}

}  // namespace ep::sql

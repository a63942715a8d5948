// Compiled expressions: what the rest of the toolkit uses of the language.
//
//   json::Projection projection;
//   sql::Compiler compiler{language, projection};
//   sql::Expression key = compiler.expression("--key", "customer.id");
//   ...
//   Value value = key.evaluate(event);  // event.fields comes from projection.scan()
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/json/projection.hpp"
#include "core/stream/event.hpp"
#include "sql/compiler/language.hpp"
#include "sql/compiler/syntax.hpp"
#include "sql/value/value.hpp"

namespace ep::sql {

// Holds working memory, so each thread needs its own. A result dies with the event, or at this expression's
// next evaluation. A failure is a RecordError that shows the part of the expression and the value.
class Expression {
 public:
  struct Program;
  explicit Expression(std::unique_ptr<Program> program);
  Expression(Expression&&) noexcept;
  Expression& operator=(Expression&&) noexcept;
  ~Expression();

  // The result is decoded, so it is never of type kJson.
  Value evaluate(const Event& event) const;
  // A property that passes through untouched stays a kJson, and so keeps its bytes.
  Value evaluate_verbatim(const Event& event) const;
  // Whether a condition is TRUE, rather than FALSE or NULL.
  bool holds(const Event& event) const;
  // If it throws, `out` is as it was.
  void append_json(Buffer& out, const Event& event) const;

  // The arena of the last result, for decode(), append_key() and the like.
  Arena& arena() const;

  const std::string& label() const;
  const std::string& text() const;
  // The type of the result, as far as it is known before any input.
  FullType type() const;
  bool is_constant() const;
  // False if it calls RAND, NOW or the like.
  bool is_deterministic() const;
  // If the expression is just a property of the event, such as `customer.id`, this is its slot.
  std::optional<json::Slot> slot() const;

  // For a key, a type or a time, where a constant is surely a property name in the wrong quotes. Throws
  // UsageError, with a hint about backticks.
  void refuse_constant() const;

 private:
  std::unique_ptr<Program> program_;
};

// A value that the caller supplies.
struct Binding {
  // The result may be a kJson. It must live until the evaluation's result dies, and may lie in the arena.
  std::function<Value(const Event& event, Arena& arena)> read;
  FullType type;
  // How many of a property's names it stands for. The others are looked up in its value.
  std::size_t names_used = 1;
};

// Lets a caller give its own meaning to names and calls. Each is offered here first, outermost first, and
// left to the compiler if the answer is nothing. Both may throw Diagnostic, and compile other nodes.
class Bindings {
 public:
  virtual ~Bindings() = default;
  virtual std::optional<Binding> bind_property(const Node& /*property*/) { return std::nullopt; }
  virtual std::optional<Binding> bind_call(const Node& /*call*/) { return std::nullopt; }
};

// `label` says where a text came from: "--key". A mistake is a UsageError with a caret and a suggestion.
class Compiler {
 public:
  // The properties that expressions read are added to `projection`. An expression may outlive all three.
  Compiler(const Language& language, json::Projection& projection, Bindings* bindings = nullptr)
      : language_(language), projection_(&projection), bindings_(bindings) {}

  Expression expression(std::string_view label, std::string_view text) const;
  // Refuses what cannot be a BOOLEAN.
  Expression predicate(std::string_view label, std::string_view text) const;

  // The same for a tree, or any part of one, whose spans lie in `text`.
  Expression expression(std::string_view label, std::string_view text, const Node& node) const;
  Expression predicate(std::string_view label, std::string_view text, const Node& node) const;

 private:
  Language language_;
  json::Projection* projection_;
  Bindings* bindings_;
};

}  // namespace ep::sql

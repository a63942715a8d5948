// Compiles each distinct expression once, and evaluates it at most once for an event, however many users it
// has.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"
#include "core/json/text.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::types {

class SharedExpression {
 public:
  SharedExpression(sql::Expression expression, const std::uint64_t& current_event)
      : expression_(std::move(expression)), slot_(expression_.slot()), current_event_(&current_event) {}

  const sql::Expression& expression() const { return expression_; }

  // An expression is asked only one of these three. Each throws RecordError. A view dies with the event.
  bool holds(const Event& event) {
    if (evaluated_for_ != *current_event_) holds_ = expression_.holds(event);
    evaluated_for_ = *current_event_;
    return holds_;
  }
  // The value as JSON. It is empty for a missing property.
  std::string_view json(const Event& event) { return slot_ ? (*event.fields)[*slot_] : compute_json(event); }
  // The value as a cast to STRING gives it, or nothing for NULL.
  std::optional<std::string_view> text(const Event& event) {
    if (!slot_ || !(*event.fields)[*slot_].starts_with('"')) return compute_text(event);
    return json::unquote((*event.fields)[*slot_], text_);
  }

 private:
  std::optional<std::string_view> compute_text(const Event& event);
  std::string_view compute_json(const Event& event);

  sql::Expression expression_;
  std::optional<json::Slot> slot_;
  const std::uint64_t* current_event_;
  std::uint64_t evaluated_for_ = 0;
  bool holds_ = false;
  bool is_null_ = false;
  Buffer text_;
};

class SharedExpressions {
 public:
  // `projection` must outlive this object.
  SharedExpressions(const sql::Language& language, json::Projection& projection)
      : language_(language), projection_(projection) {}
  SharedExpressions(const SharedExpressions&) = delete;

  const sql::Language& language() const { return language_; }
  json::Projection& projection() const { return projection_; }

  // Returns the expression that was added under `identity`, or else adds the result of `compile()`.
  template <typename Compile>
  SharedExpression& find_or_add(const std::string& identity, Compile compile) {
    const auto known = expressions_.find(identity);
    if (known != expressions_.end() && known->second.expression().is_deterministic()) return known->second;
    return expressions_.emplace(identity, SharedExpression{compile(), current_event_})->second;
  }

  // Call this before each event. It discards the values of the last one.
  void begin_event() { ++current_event_; }

 private:
  sql::Language language_;
  json::Projection& projection_;
  std::multimap<std::string, SharedExpression> expressions_;
  std::uint64_t current_event_ = 1;
};

}  // namespace ep::types

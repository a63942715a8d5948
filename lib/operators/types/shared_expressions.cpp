#include "operators/types/shared_expressions.hpp"

#include "sql/value/text.hpp"

namespace ep::types {

[[gnu::noinline]] std::optional<std::string_view> SharedExpression::compute_text(const Event& event) {
  if (evaluated_for_ != *current_event_) {
    const Value value = expression_.evaluate_verbatim(event);
    is_null_ = value.is_null();
    text_.clear();
    if (!is_null_) append_plain_text(text_, value, expression_.arena());
    evaluated_for_ = *current_event_;
  }
  return is_null_ ? std::nullopt : std::optional{text_.view()};
}

[[gnu::noinline]] std::string_view SharedExpression::compute_json(const Event& event) {
  if (evaluated_for_ != *current_event_) {
    text_.clear();
    expression_.append_json(text_, event);
    evaluated_for_ = *current_event_;
  }
  return text_.view();
}

}  // namespace ep::types

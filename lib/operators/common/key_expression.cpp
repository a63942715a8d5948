#include "operators/common/key_expression.hpp"

#include <algorithm>

#include "sql/value/key.hpp"

namespace ep::operators {

KeyExpression::KeyExpression(const sql::Compiler& compiler, std::string_view label,
                             std::span<const std::string> texts)
    : values_(texts.size()) {
  for (const std::string& text : texts)
    parts_.emplace_back(compiler.expression(label, text)).refuse_constant();
}

std::string_view KeyExpression::evaluate(const Event& event) {
  bytes_.clear();
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    values_[i] = parts_[i].evaluate_verbatim(event);
    append_key(bytes_, values_[i], parts_[i].arena());
  }
  return bytes_.view();
}

bool KeyExpression::has_null() const {
  return std::ranges::any_of(values_, [](Value value) { return value.is_null(); });
}

}  // namespace ep::operators

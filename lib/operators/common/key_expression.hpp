// The expressions of one or more --key, and the bytes that the engine knows their value by.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/compiler/expression.hpp"

namespace ep::operators {

class KeyExpression {
 public:
  // Without `texts`, all events have one key, which is empty. Throws UsageError, also for a constant.
  KeyExpression(const sql::Compiler& compiler, std::string_view label, std::span<const std::string> texts);

  std::span<const sql::Expression> parts() const { return parts_; }

  // 42, 42.0 and "42" are one key. The result, like the values below, dies with the event or at the next
  // call.
  std::string_view evaluate(const Event& event);

  // Of each part, as the event spelled it.
  std::span<const Value> values() const { return values_; }
  bool has_null() const;

 private:
  std::vector<sql::Expression> parts_;
  std::vector<Value> values_;
  Buffer bytes_;
};

}  // namespace ep::operators

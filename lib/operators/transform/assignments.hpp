// The NAME=EXPR of ep-transform, each of which sees those before it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/json/path.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::operators {

// Expressions that are compiled with these bindings refer to this object, so it cannot move.
class Assignments final : public sql::Bindings {
 public:
  Assignments() = default;
  Assignments(const Assignments&) = delete;
  Assignments& operator=(const Assignments&) = delete;

  void add(json::Path path, sql::Expression expression);
  std::optional<sql::Binding> bind_property(const sql::Node& property) override;

  const std::vector<json::Path>& paths() const { return paths_; }
  // Whether an expression that was compiled later reads it.
  bool is_read(std::size_t index) const { return is_read_[index]; }

  bool is_deterministic() const;

  // Call for each in turn. The value dies with the event.
  Value evaluate(std::size_t index, const Event& event) {
    return values_[index] = expressions_[index].evaluate_verbatim(event);
  }
  void evaluate_all(const Event& event);
  // The first `count` values as JSON. They die at the next call.
  std::span<const std::string_view> as_json(std::size_t count);

 private:
  sql::Binding bind_edited(const std::string& name);

  std::vector<json::Path> paths_;
  std::vector<sql::Expression> expressions_;
  std::vector<bool> is_read_;

  std::vector<Value> values_;
  Buffer text_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> texts_;
};

}  // namespace ep::operators

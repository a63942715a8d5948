// Sends each event to the first route whose condition holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/expression.hpp"
#include "stream/operator.hpp"

namespace ep {

class Filter final : public Operator {
 public:
  struct Route {
    std::string condition;
    Port port;
  };
  struct Options {
    std::vector<Route> routes;
    std::optional<std::string> condition;
    std::optional<Port> otherwise;
  };

  Filter(const sql::Language& language, const Options& options);

  const json::Projection& projection() const override { return projection_; }
  void on_event(const Event& event, ProcessingTime now, Output& out) override;

 private:
  struct Branch {
    sql::Expression condition;
    Port port;
  };

  json::Projection projection_;
  std::vector<Branch> branches_;
  std::optional<Port> otherwise_;
};

}  // namespace ep

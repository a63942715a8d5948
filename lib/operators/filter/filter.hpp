// Sends each event to the first route whose condition holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::operators {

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

  Filter(const Options& options, const sql::Language& language);

  const json::Projection& projection() const override { return projection_; }
  json::Usage carries(const json::Usage& of_results) const override { return of_results; }
  void on_event(const Event& event, ProcessingTime now, Output& out) override;
  std::unique_ptr<Operator> replicate() const override;
  bool passes_events_on() const override { return true; }

 private:
  struct Branch {
    sql::Expression condition;
    Port port;
  };

  Options options_;
  sql::Language language_;
  json::Projection projection_;
  std::vector<Branch> branches_;
  std::optional<Port> otherwise_;
};

}  // namespace ep::operators

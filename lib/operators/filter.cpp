#include "operators/filter.hpp"

namespace ep {

Filter::Filter(const sql::Language& language, const Options& options)
    : otherwise_(options.condition ? options.otherwise : Port::kMain) {
  const sql::Compiler compiler{language, projection_};
  for (const Route& route : options.routes) {
    branches_.push_back({compiler.predicate("--route", route.condition), route.port});
  }
  if (options.condition)
    branches_.push_back({compiler.predicate("condition", *options.condition), Port::kMain});
}

void Filter::on_event(const Event& event, ProcessingTime /*now*/, Output& out) {
  for (const Branch& branch : branches_) {
    if (branch.condition.holds(event)) {
      out.event(event, branch.port);
      return;
    }
  }
  if (otherwise_) out.event(event, *otherwise_);
}

}  // namespace ep

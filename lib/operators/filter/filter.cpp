#include "operators/filter/filter.hpp"

namespace ep::operators {

Filter::Filter(const Options& options, const sql::Language& language)
    : options_(options),
      language_(language),
      otherwise_(options.condition ? options.otherwise : Port::kMain) {
  const sql::Compiler compiler{language, projection_};
  for (const Route& route : options.routes) {
    branches_.push_back({compiler.predicate("--route", route.condition), route.port});
  }
  if (options.condition)
    branches_.push_back({compiler.predicate("condition", *options.condition), Port::kMain});
}

std::unique_ptr<Operator> Filter::replicate() const {
  for (const Branch& branch : branches_) {
    if (!branch.condition.is_deterministic()) return nullptr;
  }
  return std::make_unique<Filter>(options_, language_);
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

}  // namespace ep::operators

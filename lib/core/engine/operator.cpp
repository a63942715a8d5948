#include "core/engine/operator.hpp"

namespace ep {

const json::Projection& Operator::projection() const {
  static const json::Projection nothing;
  return nothing;
}

MissingTime::MissingTime()
    : UsageError{
          "this needs event time, and the input has none: read it with `ep-source FILE --time PROPERTY` "
          "first (`ep-source FILE --describe` shows the candidates)"} {}

EventTime required_time(const Event& event) {
  if (!event.time) throw MissingTime{};
  return *event.time;
}

}  // namespace ep

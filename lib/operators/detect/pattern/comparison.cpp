#include "operators/detect/pattern/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/error.hpp"
#include "sql/compiler/time_units.hpp"
#include "sql/value/compare.hpp"

namespace ep::pattern {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The difference of two whole numbers below this fits in a BIGINT.
constexpr double kSafeOperand = 0x1p61;

using types::Rounding;

OrderKey key_of(const Comparison& inequality, const sql::Expression& side, double shift, Rounding rounding) {
  try {
    Value value = side.evaluate(Event{});
    if (inequality.reads_strings) {
      for (const Type type : {Type::kNumber, Type::kTimestampLtz})
        value = read_as(value, type, side.arena(), inequality.zone);
    }
    if (!inequality.shift) return types::order_key(value, rounding, inequality.zone);
    return types::operand_key(value, inequality.usual_kind, shift, rounding, inequality.zone, side.arena());
  } catch (const RecordError&) {
    return {};  // The whole condition is then tested, and reports the failure if it gets that far.
  }
}

KeyRange range_of(const Comparison& inequality, const sql::Expression& side, double shift) {
  return {key_of(inequality, side, shift, Rounding::kDown), key_of(inequality, side, shift, Rounding::kUp)};
}

bool is_inequality(std::string_view sign) {
  return sign == "<" || sign == "<=" || sign == ">" || sign == ">=";
}

bool is_calculated(const sql::Node& node) {
  return node.is_call("+") || node.is_call("-") || node.is_call("*") || node.is_call("/");
}

bool overflows_easily(const sql::Expression& operand) {
  return is_exact(operand.type().id) && operand.type().id != Type::kBigint;
}

}  // namespace

KeyRange Comparison::event_range() const { return range_of(*this, event_side, 0); }
KeyRange Comparison::bound_range() const { return range_of(*this, bound_side, shift.value_or(0)); }

OrderKey Comparison::event_key() const {
  return key_of(*this, event_side, 0, wants == Wants::kGreater ? Rounding::kUp : Rounding::kDown);
}

OrderKey Comparison::bound_key(bool is_lenient) const {
  const Rounding rounding = (wants == Wants::kLess) == is_lenient ? Rounding::kUp : Rounding::kDown;
  return key_of(*this, bound_side, shift.value_or(0), rounding);
}

std::string Comparison::bound_name() const {
  return fmt::format("{} {} {} {}", bound_text, shift.value_or(kInfinity), static_cast<int>(usual_kind),
                     reads_strings);
}

std::optional<bool> Comparison::decide(const RangeView& event, const RangeView& bounds) const {
  using enum OrderKey::Kind;
  const auto& [low, high] = bounds;
  if (event.low.kind == kNull || low.kind == kNull) return false;  // NULL is the last kind.
  if (low.kind == kUnordered || low.kind != high.kind || low.kind != event.low.kind) return std::nullopt;
  const bool is_greater = wants == Wants::kGreater;
  const std::partial_ordering at_best = is_greater ? event.high <=> low : high <=> event.low;
  const std::partial_ordering at_worst = is_greater ? event.low <=> high : low <=> event.high;
  if (is_strict ? std::is_lteq(at_best) : std::is_lt(at_best)) return false;
  // A limit on a difference may have been strict, and its subtraction may fail.
  const bool may_overflow =
      shift && low.kind == kNumber &&
      std::max({-low.number, high.number, std::abs(event.low.number), std::abs(*shift)}) > kSafeOperand;
  const bool is_sure = is_strict || shift ? std::is_gt(at_worst) : std::is_gteq(at_worst);
  return is_sure && !may_overflow ? std::optional{true} : std::nullopt;
}

double Comparison::hurdle_of(const OrderKey& key, double if_unknown) const {
  if (key.kind != usual_kind) return if_unknown;
  return wants == Wants::kGreater ? key.number : -key.number;
}

double Comparison::event_weight() const {
  const OrderKey key = event_key();
  if (key.kind == OrderKey::Kind::kNull) return kInfinity;
  const double weight = -hurdle_of(key, kInfinity);
  return is_strict ? weight : std::nextafter(weight, -kInfinity);
}

double Comparison::bound_weight() const {
  const OrderKey key = bound_key();
  return key.kind == OrderKey::Kind::kNull ? -kInfinity : -hurdle_of(key, -kInfinity);
}

ComparisonFinder::Implied ComparisonFinder::implied_by(const sql::Node& test) const {
  const std::vector<sql::Node>& operands = test.arguments;
  Implied found;
  if (test.is_call("BETWEEN")) {
    const bool has_lower = add(">=", operands[0], operands[1], found.comparisons);
    found.are_all = add("<=", operands[0], operands[2], found.comparisons) && has_lower;
  } else if (test.is_call("=") || is_inequality(test.function)) {
    found.are_all = add(test.function, operands[0], operands[1], found.comparisons);
  }
  return found;
}

// Nothing unless this compares a value of the event with one of earlier terms.
std::optional<Comparison> ComparisonFinder::compare(std::string_view sign, const sql::Node& left,
                                                    const sql::Node& right) const {
  using Wants = Comparison::Wants;
  const bool event_is_left = reads(left) == Reads::kEvent;
  const sql::Node& own = event_is_left ? left : right;
  const sql::Node& other = event_is_left ? right : left;
  if (reads(own) != Reads::kEvent || reads(other) != Reads::kEarlierTerms) return std::nullopt;
  const Wants order = sign.starts_with('>') == event_is_left ? Wants::kGreater : Wants::kLess;
  Comparison found{.wants = sign == "=" ? Wants::kEqual : order,
                   .is_strict = sign.size() == 1,
                   .event_side = compile(own),
                   .bound_side = compile(other),
                   .bound_text = sql::dump(other),
                   .reads_strings = is_calculated(own) || is_calculated(other),
                   .zone = zone};
  for (const sql::Expression* side : {&found.event_side, &found.bound_side}) {
    if (!types::is_indexable(side->type().id) || !side->is_deterministic()) return std::nullopt;
    if (is_temporal(side->type().id)) found.usual_kind = OrderKey::Kind::kTime;
    if (is_temporal(side->type().id) || is_number(side->type().id)) found.reads_strings = true;
  }
  return found;
}

std::optional<Comparison> ComparisonFinder::limit_difference(bool is_below, const sql::Node& minuend,
                                                             const sql::Node& subtrahend, double limit,
                                                             OrderKey::Kind kind) const {
  std::optional<Comparison> found = compare(is_below ? "<=" : ">=", minuend, subtrahend);
  if (!found) return std::nullopt;
  found->shift = reads(minuend) == Reads::kEvent ? limit : -limit;
  found->usual_kind = kind;
  found->reads_strings = false;
  return found;
}

// For `TIMESTAMPDIFF(MINUTE, a.ts, ts) > 5`, which rounds towards zero.
void ComparisonFinder::add_whole_units(std::string_view sign, const sql::Node& call, Value count,
                                       std::vector<Comparison>& found) const {
  if (call.arguments.size() != 3 || call.arguments[0].kind != sql::Node::Kind::kLiteral) return;
  Arena arena;
  const auto* const unit =
      std::ranges::find(sql::kTimeUnits, call.arguments[0].literal.view(arena).text(), &sql::TimeUnit::name);
  if (unit == sql::kTimeUnits.end() || unit->nanos == 0 || !is_integer(count.type())) return;
  const bool is_below = sign.starts_with('<');
  const double outwards = is_below ? 1 : -1;
  double units = count.as_double() - (sign.size() == 1 ? outwards : 0);
  if (units * outwards >= 0) units += outwards;
  std::optional<Comparison> limit =
      limit_difference(is_below, call.arguments[2], call.arguments[1],
                       units * static_cast<double>(unit->nanos), OrderKey::Kind::kTime);
  if (limit) found.push_back(std::move(*limit));
}

// Also for `v - a.v > 5` and `ABS(v - a.v) <= 5`, and the same with times and an interval. Returns whether
// what it has added decides the comparison.
bool ComparisonFinder::add(std::string_view sign, const sql::Node& left, const sql::Node& right,
                           std::vector<Comparison>& found) const {
  if (std::optional<Comparison> plain = compare(sign, left, right)) {
    found.push_back(std::move(*plain));
    return true;
  }
  if (sign == "=" || right.kind != sql::Node::Kind::kLiteral) return false;
  const bool is_below = sign.starts_with('<');
  const bool is_absolute = left.is_call("ABS") && is_below;
  const sql::Node& difference = is_absolute ? left.arguments.front() : left;
  Arena arena;
  const Value limit = right.literal.view(arena);
  if (left.is_call("TIMESTAMPDIFF")) add_whole_units(sign, left, limit, found);
  const bool is_of_times = limit.type() == Type::kTimeInterval;
  if (!difference.is_call("-") || !(is_of_times || is_number(limit.type()))) return false;
  const double size = is_of_times ? static_cast<double>(limit.duration().count()) : limit.as_double();
  for (std::size_t first = 0; first < (is_absolute ? 2 : 1); ++first) {
    std::optional<Comparison> shifted =
        limit_difference(is_below, difference.arguments[first], difference.arguments[1 - first], size,
                         is_of_times ? OrderKey::Kind::kTime : OrderKey::Kind::kNumber);
    if (!shifted) return false;
    found.push_back(std::move(*shifted));
  }
  return !overflows_easily(found.back().event_side) && !overflows_easily(found.back().bound_side);
}

}  // namespace ep::pattern

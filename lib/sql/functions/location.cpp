// Functions of network addresses and of places on the earth.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sql/compiler/evaluator.hpp"
#include "sql/functions/families.hpp"
#include "sql/value/network.hpp"
#include "sql/value/text.hpp"

namespace ep::functions {
namespace {

// Calls `visit` for a network, or for each one in an array. Returns false if any is NULL.
template <typename Visit>
bool for_each_network(Value networks, Arena& arena, const Visit& visit) {
  networks = decode(networks, arena);
  bool all_known = true;
  for (const Value element :
       networks.type() == Type::kArray ? networks.elements() : std::span{&networks, 1}) {
    const Value value = decode(element, arena);
    if (value.is_null()) {
      all_known = false;
      continue;
    }
    const auto network = value.type() == Type::kString ? Network::parse(value.text()) : std::nullopt;
    if (!network) throw RecordError{fmt::format("{} is not a network such as 192.0.2.0/24", show(value))};
    visit(*network);
  }
  return all_known;
}

// Looks the address up among the constant networks, and then tries the others one by one.
class CidrMatch final : public sql::Condition {
 public:
  explicit CidrMatch(sql::Call& call) : Condition(call.site), address_(std::move(call.operands.front())) {
    if (const auto& fixed = address_.constant; fixed && fixed->type() == Type::kString &&
                                               Network::parse(fixed->text()) &&
                                               !Network::parse_address(fixed->text())) {
      throw Diagnostic{address_.site().span, "this is a network, and the address comes first"};
    }
    for (sql::Operand& operand : std::span{call.operands}.subspan(1)) {
      if (operand.constant) {
        add_constant(operand);
      } else {
        variables_.push_back(std::move(operand));
      }
    }
  }

  sql::Truth test(const Event& event) override {
    const Value value = address_.decoded(event);
    if (value.is_null()) return sql::Truth::kUnknown;
    if (value.type() != Type::kString)
      site().fail(fmt::format("the address is {}, not a string", show(value)));
    const std::optional<Network> address = Network::parse_endpoint(value.text());
    if (!address) return sql::Truth::kUnknown;

    bool found = constants_.find(*address).has_value();
    bool all_known = constants_known_;
    for (const sql::Operand& operand : variables_) {
      if (found) break;
      const Value networks = operand.evaluate(event);
      try {
        all_known &= for_each_network(networks, site().arena(),
                                      [&](const Network& network) { found |= network.holds(*address); });
      } catch (const RecordError& error) {
        site().fail(error.what());
      }
    }
    return found || all_known ? sql::to_truth(found) : sql::Truth::kUnknown;
  }

 private:
  void add_constant(const sql::Operand& operand) {
    try {
      constants_known_ &= for_each_network(*operand.constant, site().arena(),
                                           [&](const Network& network) { constants_.insert(network, 0); });
    } catch (const RecordError& error) {
      throw Diagnostic{operand.site().span, error.what()};
    }
  }

  sql::Operand address_;
  NetworkTable constants_;
  bool constants_known_ = true;
  std::vector<sql::Operand> variables_;
};

// The haversine formula.
Value geo_distance(Arguments args) {
  constexpr double kEarthRadius = 6'371'008.8;
  if (std::abs(args.real(0)) > 90 || std::abs(args.real(2)) > 90) {
    throw RecordError{"a latitude must lie between -90 and 90, and comes before its longitude"};
  }
  const auto radians = [&](std::size_t index) { return args.real(index) * (std::numbers::pi / 180); };
  const auto haversine = [](double angle) { return std::pow(std::sin(angle / 2), 2); };
  const double sum = haversine(radians(2) - radians(0)) +
                     (std::cos(radians(0)) * std::cos(radians(2)) * haversine(radians(3) - radians(1)));
  return Value::real(2 * kEarthRadius * std::asin(std::sqrt(std::min(sum, 1.0))));
}

}  // namespace

void add_location(Registry& registry) {
  registry.add({
      .name = "CIDR_MATCH",
      .parameters = {{"address", Type::kString}, {"network"}, {"network", Type::kAny, kRepeated}},
      .returns = Type::kBoolean,
      .summary =
          "Whether an IPv4 or IPv6 address, with or without a port, lies in any of the networks. A network "
          "may also be one "
          "address, or an array of networks. Constant ones are a look-up, however many there are. NULL "
          "for text that is not an address, such as a host name.",
      .examples = {{"CIDR_MATCH('192.0.2.7', '10.0.0.0/8', '192.0.2.0/24')", "true"},
                   {"CIDR_MATCH('10.1.2.3:443', '10.0.0.0/8')", "true"},
                   {"CIDR_MATCH('2001:db9::1', '2001:db8::/32')", "false"},
                   {"CIDR_MATCH('::ffff:10.1.2.3', '10.0.0.0/8')", "true"}},
      .specialize = sql::make<CidrMatch>,
  });
  registry.add({
      .name = "GEO_DISTANCE",
      .parameters = {{"lat1", Type::kDouble},
                     {"lon1", Type::kDouble},
                     {"lat2", Type::kDouble},
                     {"lon2", Type::kDouble}},
      .returns = Type::kDouble,
      .summary =
          "The metres between two points, along a great circle. Latitudes and longitudes are in degrees, "
          "and the earth is a sphere with a radius of 6,371,008.8 m.",
      .examples = {{"ROUND(GEO_DISTANCE(0, 0, 0, 1))", "111195.0"}},
      .body = geo_distance,
  });
}

}  // namespace ep::functions

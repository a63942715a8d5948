#include "sql/functions/membership.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/hash.hpp"
#include "sql/functions/relations.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/key.hpp"

namespace ep::functions {
namespace {

using sql::Truth;

// The constants of an IN list. A string meets another as text, and a number as the number that it spells.
class ConstantSet {
 public:
  ConstantSet(std::span<const sql::Operand> items, Arena& arena) {
    for (const sql::Operand& item : items) {
      const Value value = *item.constant;
      if (value.is_null()) {
        absent_ = Truth::kUnknown;
        continue;
      }
      const bool is_string = value.type() == Type::kString;
      if (is_string) strings_.emplace(value.text(), true);
      only_strings_ &= is_string;
      const Value number = read_as(value, Type::kNumber, arena);
      if (is_keyed_number(number)) {
        numbers_[std::string{key_of(number, arena)}] |= !is_string;
      } else if (number.type() != Type::kString) {
        all_keyed_ = false;
      }
    }
  }

  // Returns nothing if the items have to be compared one by one.
  std::optional<Truth> contains(Value value, Arena& arena) {
    if (value.is_null()) return Truth::kUnknown;
    const bool is_string = value.type() == Type::kString;
    if (is_string && strings_.contains(value.text())) return Truth::kTrue;
    if (is_string && only_strings_) return absent_;
    if (!all_keyed_) return std::nullopt;
    const Value number = read_as(value, Type::kNumber, arena);
    if (number.type() == Type::kString) return absent_;
    if (!is_keyed_number(number)) return std::nullopt;
    const auto found = numbers_.find(key_of(number, arena));
    return found != numbers_.end() && (found->second || !is_string) ? Truth::kTrue : absent_;
  }

 private:
  // Whether its key tells which numbers it equals. A FLOAT differs from the DOUBLE that has the same digits,
  // a large DOUBLE equals many integers, and a long fraction equals the DOUBLE that it rounds to.
  static bool is_keyed_number(Value value) {
    constexpr double kLargestPrecise = 1e15;
    if (value.type() == Type::kDouble) return std::abs(value.as_double()) < kLargestPrecise;
    if (value.type() != Type::kDecimal) return is_integer(value.type());
    const Decimal exact = value.as_decimal();
    if (exact.scale == 0 || count_digits(exact.unscaled) <= std::numeric_limits<double>::digits10) {
      return true;
    }
    const std::optional<Decimal> rounded = to_decimal(to_double(exact), exact.scale);
    return rounded && rounded->unscaled == exact.unscaled;
  }

  std::string_view key_of(Value number, Arena& arena) {
    key_.clear();
    append_key(key_, number, arena);
    return key_.view();
  }

  TextMap<bool> strings_;
  TextMap<bool> numbers_;  // False for one that only a string spells.
  bool only_strings_ = true;
  bool all_keyed_ = true;
  Truth absent_ = Truth::kFalse;
  Buffer key_;
};

class Membership final : public sql::Condition {
 public:
  explicit Membership(sql::Call& call) : Condition(call.site), operands_(std::move(call.operands)) {
    const auto items = std::span{operands_}.subspan(1);
    if (std::all_of(items.begin(), items.end(), [](const sql::Operand& item) { return item.constant; })) {
      constants_.emplace(items, site().arena());
    }
  }

  Truth test(const Event& event) override {
    const Value value = operands_.front().decoded(event);
    if (const auto known = constants_ ? constants_->contains(value, site().arena()) : std::nullopt) {
      return *known;
    }
    Truth result = Truth::kFalse;
    for (const sql::Operand& item : std::span{operands_}.subspan(1)) {
      const Truth truth = equals(value, item.decoded(event));
      if (truth == Truth::kTrue) return truth;
      if (truth == Truth::kUnknown) result = truth;
    }
    return result;
  }

 private:
  Truth equals(Value value, Value item) const {
    try {
      return relate(value, kEqual, item, site().zone(), site().arena());
    } catch (const RecordError& error) {
      site().fail(error.what() + sql::show_operands(operands_, {&value, 1}));
    }
  }

  std::vector<sql::Operand> operands_;
  std::optional<ConstantSet> constants_;
};

}  // namespace

std::unique_ptr<sql::Evaluator> specialize_membership(sql::Call& call) {
  check_comparable(call);
  return sql::make<Membership>(call);
}

}  // namespace ep::functions

#include "operators/join/comparison.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "operators/common/sortable.hpp"
#include "operators/types/index_keys.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/key.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep::join {
namespace {

constexpr char kHashKind = 'h';
constexpr char kStringKind = 's';
constexpr char kTemporalStringKind = 't';

void write_end(StateWriter& out, char kind, std::string_view bytes) {
  out.number(1 + bytes.size());
  out.buffer().push_back(kind);
  out.buffer().append(bytes);
}

void write_end(StateWriter& out, char kind, operators::SortableBytes bytes) {
  write_end(out, kind, std::string_view{bytes.data(), bytes.size()});
}

void write_end(StateWriter& out, const types::OrderKey& key) {
  if (key.kind == types::OrderKey::Kind::kUnordered) return out.text(Interval::kUnknown);
  write_end(out, static_cast<char>(key.kind), operators::sortable(key.number));
}

// For `<>` it is enough to recognise the same value again.
std::uint64_t identity_of(Value value, Arena& arena) {
  thread_local Buffer key;
  key.clear();
  append_key(key, value, arena, KeyForm::kTyped);
  return hash_bytes(key.view());
}

}  // namespace

std::optional<Relation> relation_of(std::string_view symbol, Side first) {
  struct Operator {
    std::string_view symbol;
    std::array<Relation, 2> relations;
  };
  using enum Relation;
  static constexpr std::array<Operator, 6> kOperators{{{"=", {kEqual, kEqual}},
                                                       {"<>", {kUnequal, kUnequal}},
                                                       {"<", {kLess, kGreater}},
                                                       {"<=", {kAtMost, kAtLeast}},
                                                       {">", {kGreater, kLess}},
                                                       {">=", {kAtLeast, kAtMost}}}};
  const auto* const found = std::ranges::find(kOperators, symbol, &Operator::symbol);
  return found == kOperators.end() ? std::nullopt : std::optional{found->relations[first]};
}

bool Comparison::write_interval(Side side, const Event& event, calendar::Zone zone, StateWriter& out) const {
  Arena& arena = operands[side].arena();
  Value value = operands[side].evaluate(event);
  if (value.is_null()) return false;
  if (shift) {
    for (const types::Rounding end : {types::Rounding::kDown, types::Rounding::kUp}) {
      write_end(out, types::operand_key(value, types::OrderKey::Kind::kNumber, side == kRight ? *shift : 0,
                                        end, zone, arena));
    }
    return true;
  }
  thread_local Buffer scratch;
  if (relation == Relation::kEqual) {
    write_end(out, Interval::kEqualityKind, operators::sortable(types::equality_hash(value, zone, arena)));
  } else if (relation == Relation::kUnequal) {
    write_end(out, kHashKind, operators::sortable(identity_of(value, arena)));
  } else if (value = read_as(value, operands[other(side)].type().id, arena, zone);
             const auto key =
                 value.type() == Type::kString ? temporal_key(value, zone, scratch) : std::nullopt) {
    write_end(out, kTemporalStringKind, *key);
  } else if (value.type() == Type::kString && types::sorts_as_text(value, zone)) {
    write_end(out, kStringKind, value.text());
  } else {
    const types::OrderKey high = types::order_key(value, types::Rounding::kUp, zone);
    const types::OrderKey low = types::order_key(value, types::Rounding::kDown, zone);
    write_end(out, low);
    if (low != high) {
      write_end(out, high);
      return true;
    }
  }
  out.text({});
  return true;
}

}  // namespace ep::join

// Each value is a byte for its kind, and then bytes that sort as the values do, inverted if larger is better.
#include "operators/top/score.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "core/base/text.hpp"
#include "operators/common/sortable.hpp"
#include "sql/compiler/lexer.hpp"
#include "sql/compiler/parser.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/text.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep::top {
namespace {

constexpr std::string_view kByFlag = "--by";

// From best to worst, in either direction, so that an "n/a" never beats a number or a time.
enum class Kind : char { kNumber, kTemporal, kTemporalText, kText, kBoolean, kNull };

// `flip` is all ones to invert the bytes, and otherwise 0.
template <typename Number>
void append_ordered(Buffer& out, Number number, std::uint64_t flip) {
  const std::uint64_t bytes = std::bit_cast<std::uint64_t>(operators::sortable(number)) ^ flip;
  out.append({reinterpret_cast<const char*>(&bytes), sizeof bytes});
}

// A double cannot tell long integers apart, so what it rounds off follows it.
void append_number(Buffer& out, Value number, std::uint64_t flip) {
  const double rounded = number.as_double();
  append_ordered(out, rounded, flip);
  const bool is_long =
      std::abs(rounded) >= 0x1p53 && is_exact(number.type()) && number.as_decimal().scale == 0;
  append_ordered(
      out, is_long ? static_cast<double>(number.as_decimal().unscaled - static_cast<Int128>(rounded)) : 0,
      flip);
}

// It ends with two zero bytes, which sort before any character, so "a" comes before "ab" whatever follows.
void append_text(Buffer& out, std::string_view text, std::uint64_t flip) {
  const auto append = [&](char byte) { out.push_back(static_cast<char>(byte ^ flip)); };
  for (const char byte : text) {
    append(byte);
    if (byte == '\0') append('\1');
  }
  append('\0');
  append('\0');
}

// A quoted number may have more digits than `number`, which is what it was read as. Those settle a tie.
void append_further_digits(Buffer& out, Value original, Value number, std::uint64_t flip) {
  const std::optional<Numeral> exact =
      number.type() == Type::kDouble ? quoted_number(original) : std::nullopt;
  NumeralStorage storage;
  const int side = exact && std::isfinite(number.as_double())
                       ? compare(*exact, shortest_numeral(number.as_double(), storage))
                       : 0;
  out.push_back(static_cast<char>((2 + side) ^ flip));
  if (!exact || side == 0) return;
  if (exact->negative) flip = ~flip;
  std::string digits;
  const std::int64_t first = exact->first_significant();
  for (std::int64_t i = first, end = exact->end_of_significant(); i < end; ++i)
    digits.push_back(exact->digit(i));
  append_ordered(out, static_cast<double>(exact->point() - first), flip);
  append_text(out, digits, flip);
}

// Nothing if the value has no order.
std::optional<Kind> append_sortable(Buffer& out, Value value, std::uint64_t flip) {
  const Type type = value.type();
  if (is_number(type) && !std::isnan(value.as_double())) {
    append_number(out, value, flip);
    return Kind::kNumber;
  }
  if (is_temporal(type)) {
    append_ordered(out, static_cast<std::uint64_t>(value.duration().count() >> 64) ^ operators::kSignBit,
                   flip);
    append_ordered(out, static_cast<std::uint64_t>(value.duration().count()), flip);
    return Kind::kTemporal;
  }
  if (type == Type::kString || type == Type::kBytes) {
    append_text(out, value.text(), flip);
    return Kind::kText;
  }
  if (type == Type::kBoolean) {
    out.push_back(static_cast<char>((value.is_true() ? 1 : 0) ^ flip));
    return Kind::kBoolean;
  }
  return value.is_null() ? std::optional{Kind::kNull} : std::nullopt;
}

}  // namespace

Scorer::Scorer(const std::vector<std::string>& criteria, const sql::Compiler& compiler, calendar::Zone zone)
    : zone_(zone) {
  for (const std::string& text : criteria) {
    diagnosing(kByFlag, text, [&] {
      std::size_t end = 0;
      const sql::Node node = sql::parse_embedded(text, end);
      sql::Tokens rest{text, end};
      const bool ascending = rest.accept("ASC");
      if (!ascending) rest.accept("DESC");
      if (rest.current().kind != sql::Token::Kind::kEnd) {
        rest.fail("an operator, ASC or the end", rest.at(",") ? "for several, repeat --by" : "");
      }
      sql::Expression expression = compiler.expression(kByFlag, text, node);
      expression.refuse_constant();
      if (expression.type().id == Type::kArray || has_entries(expression.type().id)) {
        throw Diagnostic{node.span, "this has no order", "to rank by several values, repeat --by"};
      }
      criteria_.push_back({std::move(expression), ascending});
    });
  }
}

std::string_view Scorer::score_of(const Event& event) {
  score_.clear();
  for (const auto& [expression, ascending] : criteria_) {
    const Value original = expression.evaluate(event);
    const bool stays_text =
        original.type() == Type::kString && (!original.is_loose() || may_be_hash(original.text()));
    Value value = stays_text ? original : read_as(original, Type::kNumber, expression.arena());
    std::optional<std::string_view> time_key;
    if (value.type() == Type::kString) {
      refuse_unordered_text(value);
      time_key = temporal_key(value, zone_, scratch_);
      if (time_key) value = Value::bytes(*time_key);
    }
    const std::size_t start = score_.size();
    score_.push_back('\0');
    const std::optional<Kind> kind = append_sortable(score_, value, ascending ? 0 : UINT64_MAX);
    if (!kind) {
      throw RecordError{fmt::format("{}: {}: expected a value that has an order, but it is {}", kByFlag,
                                    expression.text(), show(value))};
    }
    if (kind == Kind::kNumber) append_further_digits(score_, original, value, ascending ? 0 : UINT64_MAX);
    score_.data()[start] = static_cast<char>(time_key ? Kind::kTemporalText : *kind);
  }
  return score_.view();
}

}  // namespace ep::top

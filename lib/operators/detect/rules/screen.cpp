#include "operators/detect/rules/screen.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <tuple>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "operators/detect/pattern/names.hpp"

namespace ep::detect {
namespace {

constexpr std::size_t kLongestScreenedList = 16;
constexpr double kInfinite = std::numeric_limits<double>::infinity();

double code_of_text(std::string_view text) { return static_cast<double>(hash_bytes(text)); }

// Codes are in the order of their texts. A short text is filled up with `padding`.
double code_of_prefix(std::string_view text, unsigned char padding = 0) {
  std::uint64_t code = 0;
  for (std::size_t i = 0; i < sizeof code; ++i) {
    code = code << 8 | (i < text.size() ? static_cast<unsigned char>(text[i]) : padding);
  }
  return static_cast<double>(code);
}

std::optional<double> code_of_number(std::string_view raw) {
  // Most are short integers, for which from_chars() takes several times as long.
  constexpr std::size_t kMostDigits = 18;
  std::int64_t whole = 0;
  std::size_t digits = 0;
  for (; digits < std::min(raw.size(), kMostDigits) && is_digit(raw[digits]); ++digits)
    whole = (10 * whole) + (raw[digits] - '0');
  if (digits > 0 && digits == raw.size()) return static_cast<double>(whole);
  double number = 0;
  const auto [end, error] = std::from_chars(raw.begin(), raw.end(), number);
  return error == std::errc{} && end == raw.end() ? std::optional{number} : std::nullopt;
}

// Empty unless all are literals of that kind.
std::vector<double> codes_of_literals(std::span<const sql::Node> nodes, bool is_text) {
  Arena arena;
  std::vector<double> codes;
  for (const sql::Node& node : nodes) {
    const Value value = node.literal.view(arena);
    if (is_text ? value.type() != Type::kString : !is_number(value.type())) return {};
    codes.push_back(is_text ? code_of_text(value.text()) : value.as_double());
  }
  return codes;
}

}  // namespace

std::size_t Screen::add(const Rule& rule, pattern::TermId term, types::SharedExpressions& expressions) {
  types::SharedExpression* const condition = rule.conditions().of(term).immediate;
  if (condition == nullptr || !condition->expression().is_deterministic()) return kNoCondition;
  if (const auto known = std::ranges::find(tests_, condition, &Test::condition); known != tests_.end()) {
    return known->bit;
  }
  const sql::Node& tree = *rule.pattern().terms[term].condition;
  const std::size_t bit = 1 + (hash_bytes(sql::dump(tree)) % (ConditionBits{}.size() - 1));
  if (!add_ranges(tree, bit, rule, term, expressions)) without_range_.push_back(tests_.size());
  return tests_.emplace_back(Test{condition, &rule, bit}).bit;
}

// Nothing unless the raw value is plainly of that kind.
std::optional<double> Screen::code_of_json(std::string_view raw, Coding coding) {
  if (coding == Coding::kNumber) return code_of_number(raw);
  if (!raw.starts_with('"') || json::has_backslash(raw)) return std::nullopt;
  const std::string_view text = raw.substr(1, raw.size() - 2);
  return coding == Coding::kHash ? code_of_text(text) : code_of_prefix(text);
}

// The codes of its first argument for which a comparison with constants may hold. Empty if they are unknown.
std::vector<Screen::Range> Screen::ranges_of(const sql::Node& comparison, Coding& coding) {
  const std::span<const sql::Node> literals = std::span{comparison.arguments}.subspan(1);
  const bool is_text = !codes_of_literals(literals, true).empty();
  const std::vector<double> codes = codes_of_literals(literals, is_text);
  coding = is_text ? Coding::kHash : Coding::kNumber;
  std::vector<Range> ranges;
  if (comparison.is_call("=") || comparison.is_call("IN")) {
    for (const double code : codes) ranges.push_back({code, code});
  } else if (is_text && comparison.is_call("LIKE") && literals.size() == 1) {
    Arena arena;
    const std::string_view pattern = literals.front().literal.view(arena).text();
    const std::string_view prefix = pattern.substr(0, pattern.find_first_of("%_\\"));
    coding = Coding::kPrefix;
    if (!prefix.empty()) ranges.push_back({code_of_prefix(prefix), code_of_prefix(prefix, UCHAR_MAX)});
  } else if (!is_text && !codes.empty()) {
    if (comparison.is_call("<") || comparison.is_call("<=")) ranges.push_back({-kInfinite, codes[0]});
    if (comparison.is_call(">") || comparison.is_call(">=")) ranges.push_back({codes[0], kInfinite});
    if (comparison.is_call("BETWEEN")) ranges.push_back({codes[0], codes[1]});
  }
  return ranges;
}

// For the next test. Only the first part of an AND can spare the others, which might fail to evaluate.
bool Screen::add_ranges(const sql::Node& condition, std::size_t bit, const Rule& rule, pattern::TermId term,
                        types::SharedExpressions& expressions) {
  const sql::Node& first = condition.is_call("AND") ? condition.arguments.front() : condition;
  if (first.arguments.size() < 2 || first.arguments.size() > kLongestScreenedList + 1) return false;
  const sql::Node& property = first.arguments.front();
  if (property.kind != sql::Node::Kind::kProperty || resolve_in_condition(rule.pattern(), term, property)) {
    return false;
  }
  const sql::Compiler compiler{expressions.language(), expressions.projection()};
  const std::optional<json::Slot> slot =
      compiler.expression(pattern::kLabel, rule.pattern().text, property).slot();
  Coding coding{};
  const std::vector<Range> ranges = ranges_of(first, coding);
  if (!slot || ranges.empty()) return false;

  auto column = std::ranges::find_if(
      columns_, [&](const Column& other) { return other.slot == *slot && other.coding == coding; });
  if (column == columns_.end()) column = columns_.insert(column, {*slot, coding});
  const bool decides = &first == &condition && coding != Coding::kPrefix;
  // The margin allows for decimals, which may round to a double in more than one way.
  const double margin = coding == Coding::kNumber ? 1e-12 : 0;
  for (const Range& range : ranges) {
    column->ranges.push_back({range.low - (margin * std::abs(range.low)),
                              range.high + (margin * std::abs(range.high)),
                              static_cast<std::uint32_t>(tests_.size()),
                              static_cast<std::uint32_t>(decides ? bit : kNoCondition)});
  }
  return true;
}

// Sweeps over the ends of the ranges, and counts how many with each bit are open.
void Screen::finish() {
  for (Column& column : columns_) {
    std::vector<std::tuple<double, std::uint32_t, int>> ends;
    for (const Range& range : column.ranges) {
      if (!(range.low <= range.high)) continue;
      ends.emplace_back(range.low, range.bit, 1);
      ends.emplace_back(std::nextafter(range.high, kInfinite), range.bit, -1);
    }
    std::ranges::sort(ends);
    std::array<int, ConditionBits{}.size()> open{};
    column.starts = {-kInfinite};
    column.bits = {ConditionBits{}};
    for (const auto& [code, bit, change] : ends) {
      if (code > column.starts.back()) {
        column.starts.push_back(code);
        column.bits.push_back(column.bits.back());
      }
      open[bit] += change;
      column.bits.back()[bit] = open[bit] > 0;
    }
  }
}

// Unlike std::upper_bound() it has no branch, which would be mispredicted half of the time.
ConditionBits Screen::Column::bits_at(double code) const {
  std::size_t first = 0;
  for (std::size_t size = starts.size(); size > 1; size -= size / 2) {
    first += (size / 2) * std::size_t{starts[first + (size / 2)] <= code};
  }
  return bits[first];
}

ConditionBits Screen::test(const Event& event, Router& router) const {
  ConditionBits met;
  met[kNoCondition] = true;
  for (const Column& column : columns_) {
    const std::optional<double> code = code_of_json((*event.fields)[column.slot], column.coding);
    const ConditionBits within = code ? column.bits_at(*code) : ConditionBits{};
    met |= within;
    if (code && !within[kNoCondition]) continue;
    for (const Range& range : column.ranges) {
      if (!code || (range.bit == kNoCondition && *code >= range.low && *code <= range.high))
        evaluate(tests_[range.test], event, met, router);
    }
  }
  for (const std::uint32_t test : without_range_) evaluate(tests_[test], event, met, router);
  return met;
}

[[gnu::noinline]] void Screen::evaluate(const Test& test, const Event& event, ConditionBits& met,
                                        Router& router) const {
  try {
    if (!test.condition->holds(event)) return;
  } catch (const RecordError& error) {
    router.reject(in_rule(test.rule->options().name, error.what()));
  }
  met[test.bit] = true;
}

}  // namespace ep::detect

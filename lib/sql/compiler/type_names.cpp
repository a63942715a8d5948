#include "sql/compiler/type_names.hpp"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "sql/compiler/parser.hpp"
#include "sql/compiler/time_units.hpp"

namespace ep::sql {
namespace {

constexpr int kDefaultDecimalDigits = 10;

struct TypeName {
  std::string_view phrase;
  Type type;
  bool padded = false;
};

// A name of several words is listed before the name that is its first word.
constexpr std::array<TypeName, 31> kTypeNames{{
    {"BOOLEAN", Type::kBoolean},
    {"TINYINT", Type::kTinyint},
    {"SMALLINT", Type::kSmallint},
    {"INT", Type::kInt},
    {"INTEGER", Type::kInt},
    {"BIGINT", Type::kBigint},
    {"DECIMAL", Type::kDecimal},
    {"DEC", Type::kDecimal},
    {"NUMERIC", Type::kDecimal},
    {"FLOAT", Type::kFloat},
    {"REAL", Type::kFloat},
    {"DOUBLE PRECISION", Type::kDouble},
    {"DOUBLE", Type::kDouble},
    {"STRING", Type::kString},
    {"VARCHAR", Type::kString},
    {"CHAR VARYING", Type::kString},
    {"CHARACTER VARYING", Type::kString},
    {"CHAR", Type::kString, true},
    {"CHARACTER", Type::kString, true},
    {"BYTES", Type::kBytes},
    {"VARBINARY", Type::kBytes},
    {"BINARY VARYING", Type::kBytes},
    {"BINARY", Type::kBytes, true},
    {"DATE", Type::kDate},
    {"TIME", Type::kTime},
    {"TIMESTAMP", Type::kTimestamp},
    {"TIMESTAMP_LTZ", Type::kTimestampLtz},
    {"INTERVAL", Type::kTimeInterval},
    {"ARRAY", Type::kArray},
    {"MAP", Type::kMap},
    {"ROW", Type::kRow},
}};

const TypeName& expect_name(Tokens& tokens) {
  for (const TypeName& name : kTypeNames) {
    if (tokens.accept(name.phrase)) return name;
  }
  std::vector<std::string> names;
  names.reserve(kTypeNames.size());
  for (const TypeName& name : kTypeNames) names.emplace_back(name.phrase);
  tokens.fail("a type", tokens.did_you_mean(names).value_or("such as STRING, BIGINT, DOUBLE or TIMESTAMP"));
}

// A length or a precision in parentheses, if there is one.
std::optional<int> accept_size(Tokens& tokens, int least, int most) {
  if (!tokens.accept("(")) return std::nullopt;
  const int size = tokens.expect_integer(least, most);
  tokens.expect(")");
  return size;
}

FullType decimal_parameters(Tokens& tokens) {
  if (!tokens.accept("(")) return {Type::kDecimal, kDefaultDecimalDigits};
  const int precision = tokens.expect_integer(1, kMaxDecimalDigits);
  const int scale = tokens.accept(",") ? tokens.expect_integer(0, precision) : 0;
  tokens.expect(")");
  return {Type::kDecimal, precision, scale};
}

FullType time_parameters(Tokens& tokens, Type type) {
  const int precision =
      accept_size(tokens, 0, kMaxFractionDigits).value_or(type == Type::kTime ? 0 : kDefaultTimestampDigits);
  if (type == Type::kTimestamp && tokens.accept("WITH")) {
    tokens.expect("LOCAL TIME ZONE");
    return {Type::kTimestampLtz, precision};
  }
  if (type != Type::kTimestampLtz) tokens.accept("WITHOUT TIME ZONE");
  return {type, precision};
}

void accept_nullability(Tokens& tokens) {
  if (!tokens.accept("NOT NULL") && !tokens.at("NULL ON")) tokens.accept("NULL");
}

// `budget` bounds the containers in a type, and so its depth.
DeclaredType read_type(Tokens& tokens, std::size_t& budget);

void spend(const Tokens& tokens, std::size_t& budget) {
  if (budget-- == 0) {
    throw Diagnostic{tokens.current().span,
                     fmt::format("a type has at most {} ARRAY, MAP and ROW parts", kMaxNesting)};
  }
}

std::vector<DeclaredType> read_children(Tokens& tokens, Type type, std::size_t& budget) {
  spend(tokens, budget);
  const bool round = type == Type::kRow && tokens.accept("(");
  if (!round) tokens.expect("<");
  std::vector<DeclaredType> children;
  do {
    if (type == Type::kRow && !tokens.current().is_name()) tokens.fail("the name of a field");
    std::string name = type == Type::kRow ? tokens.take().text : "";
    children.push_back(read_type(tokens, budget));
    children.back().field_name = std::move(name);
  } while (type == Type::kRow && tokens.accept(","));
  if (type == Type::kMap) {
    tokens.expect(",");
    children.push_back(read_type(tokens, budget));
  }
  tokens.expect(round ? ")" : ">");
  return children;
}

DeclaredType read_type(Tokens& tokens, std::size_t& budget) {
  const TypeName& name = expect_name(tokens);
  DeclaredType declared{.type = name.type, .padded = name.padded};
  if (name.type == Type::kString || name.type == Type::kBytes) {
    declared.length = static_cast<std::size_t>(
        accept_size(tokens, 1, std::numeric_limits<int>::max()).value_or(name.padded ? 1 : 0));
  } else if (name.type == Type::kDecimal) {
    declared.type = decimal_parameters(tokens);
  } else if (name.type == Type::kTime || is_timestamp(name.type)) {
    declared.type = time_parameters(tokens, name.type);
  } else if (is_interval(name.type)) {
    declared.type = expect_interval_units(tokens).front().interval_type();
  } else if (name.type == Type::kArray || has_entries(name.type)) {
    declared.children = read_children(tokens, name.type, budget);
  }
  accept_nullability(tokens);
  while (tokens.accept("ARRAY")) {
    spend(tokens, budget);
    DeclaredType array{.type = Type::kArray};
    array.children.push_back(std::move(declared));
    declared = std::move(array);
    accept_nullability(tokens);
  }
  return declared;
}

}  // namespace

DeclaredType expect_type(Tokens& tokens) {
  std::size_t budget = kMaxNesting;
  return read_type(tokens, budget);
}

}  // namespace ep::sql

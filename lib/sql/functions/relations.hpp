// What the comparison operators mean, and their shortcuts for constants.
#pragma once

#include <memory>

#include "sql/compiler/evaluator.hpp"

namespace ep::functions {

// The outcomes of a comparison for which a relation holds.
enum Relation : std::uint8_t {
  kLess = 1,
  kEqual = 2,
  kGreater = 4,
  kUnordered = 8,  // One side is NaN.
  kAtMost = kLess | kEqual,
  kAtLeast = kGreater | kEqual,
  kDifferent = kLess | kGreater | kUnordered,
};

// Compares decoded values. The result is unknown if either is NULL. Throws RecordError if they cannot be
// compared.
sql::Truth relate(Value a, Relation relation, Value b, calendar::Zone zone, Arena& arena);

// Throws Diagnostic unless the first operand can be compared with each other one. A constant string that
// meets a number or a time is read as one here, once.
void check_comparable(sql::Call& call);

// Returns a faster evaluator for `a relation b` if one is a property and the other a constant, or null.
std::unique_ptr<sql::Evaluator> specialize_comparison(sql::Call& call, Relation relation);

}  // namespace ep::functions

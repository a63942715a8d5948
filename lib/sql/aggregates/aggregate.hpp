// The definition of an aggregate. Its checks, its entry in the manual and a test all come from it.
#pragma once

#include <string_view>
#include <vector>

#include "sql/aggregates/accumulator.hpp"
#include "sql/compiler/registry.hpp"

namespace ep::aggregates {

// The examples of every aggregate run over these events.
inline constexpr std::string_view kExampleEvents = R"({"item":"tea","price":null}
{"item":"jam","price":4}
{"item":"tea","price":2}
{"item":"ham","price":9}
{"item":null,"price":4}
)";

struct Aggregate {
  // Has no body.
  sql::Function signature;
  // Gets the arguments in `value` and `key`, which may be kJson, and turns them into what the accumulator
  // takes. Returns false to skip the event, and throws RecordError to reject it.
  bool (*prepare)(Sample& sample, Arena& arena) = nullptr;
  // For a second parameter that must be a constant: notes it in the context, or throws RecordError.
  void (*configure)(Value constant, Context& context) = nullptr;
  Factory (*factory)(Extent extent) = nullptr;
  // For DISTINCT, which puts the identity of `value` in `key`. Null if repeats change nothing anyway.
  Factory (*distinct_factory)(Extent extent) = nullptr;
  // False if the accumulator does not look at `value`.
  bool reads_value = true;
  // True if it compares `key`, which may be a number or text.
  bool compares = false;
  // True if `prepare` rejects text that spells no number.
  bool needs_number = false;
  // True if the order of the samples does not even break a tie.
  bool ignores_order = false;
};

// By name or alias, in upper case. Null if there is none.
const Aggregate* find(std::string_view name);
// The signatures, by family.
const sql::Registry& registry();

// For the files of the families.
std::vector<Aggregate> counts();
std::vector<Aggregate> sums();
std::vector<Aggregate> selections();
std::vector<Aggregate> lists();
std::vector<Aggregate> percentiles();

// Throws RecordError: `expected a number, but it is "n/a"`.
[[noreturn]] void refuse_value(std::string_view expected, Value value);
// A `prepare` that skips NULL.
bool prepare_any(Sample& sample, Arena& arena);
// A `prepare` that keeps NULL.
bool prepare_any_or_null(Sample& sample, Arena& arena);
// A `prepare` for a finite number, or a string that spells one.
bool prepare_number(Sample& sample, Arena& arena);

}  // namespace ep::aggregates

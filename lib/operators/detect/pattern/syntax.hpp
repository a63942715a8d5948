// A parsed pattern.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/diagnostic.hpp"

namespace ep::sql {
struct Node;
}

namespace ep::pattern {

// Terms are numbered as they stand in the text, and a set of them is one machine word.
using TermId = std::uint32_t;
using TermSet = std::uint64_t;
using NodeId = std::uint32_t;

// What messages call the pattern's text.
inline constexpr std::string_view kLabel = "pattern";

inline constexpr std::size_t kMaxTerms = 64;
inline constexpr std::size_t kMaxCount = 10'000;
inline constexpr std::size_t kMaxAndOperands = 8;
inline constexpr std::size_t kMaxParentheses = 64;

constexpr TermSet only(TermId term) { return TermSet{1} << term; }
constexpr bool contains(TermSet terms, TermId term) { return (terms & only(term)) != 0; }

template <typename Visit>
void for_each_term(TermSet terms, Visit visit) {
  for (; terms != 0; terms &= terms - 1) visit(static_cast<TermId>(std::countr_zero(terms)));
}

// Where a term stands in its pattern.
struct Place {
  // Whether it stands in a `not followed by`.
  bool negated = false;
  // The terms that are over, if they are matched at all, before it begins.
  TermSet earlier = 0;
  // Rises along the outermost chain.
  std::uint32_t stage = 0;
};

// What the manual calls an occurrence: `3 times failed as f[port = 22]`.
struct Term {
  enum class Repetition { kOnce, kInARow, kTimes };

  std::string type;
  std::string alias;
  Repetition repetition = Repetition::kOnce;
  std::uint32_t count = 1;
  std::shared_ptr<const sql::Node> condition;
  Span span;
  Place place;
};

struct Node {
  enum class Kind { kTerm, kOr, kAnd, kChain };

  Kind kind = Kind::kTerm;
  TermId term = 0;
  // The operands. Those of a chain are the ones that must happen.
  std::vector<NodeId> parts;
  // Of a chain: what must not happen before each part, and then what must not happen after the last.
  std::vector<std::vector<NodeId>> barred;
};

struct Pattern {
  std::string text;
  std::vector<Term> terms;
  std::vector<Node> nodes;
  // Always a chain, if only of one part. No other chain has anything barred.
  NodeId root = 0;

  bool ends_in_absence() const { return !nodes[root].barred.back().empty(); }
  TermSet negated_terms() const {
    TermSet negated = 0;
    for (TermId id = 0; id < terms.size(); ++id) negated |= terms[id].place.negated ? only(id) : 0;
    return negated;
  }
  std::string_view text_at(Span span) const {
    return std::string_view{text}.substr(span.begin, span.end - span.begin);
  }
};

// NAME=EXPR on the command line.
struct Named {
  std::string name;
  std::string expression;
};

}  // namespace ep::pattern

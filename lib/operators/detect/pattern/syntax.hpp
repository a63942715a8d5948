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

// Terms are numbered as they stand in the text, and a set of them is one machine word. Saved state holds the
// numbers of terms and nodes.
using TermId = std::uint32_t;
using TermSet = std::uint64_t;
using NodeId = std::uint32_t;

// What messages call the pattern's text.
inline constexpr std::string_view kLabel = "pattern";

inline constexpr std::size_t kMaxTerms = 64;
inline constexpr std::size_t kMaxCount = 10'000;
inline constexpr std::size_t kMaxUnorderedOperands = 8;
inline constexpr std::size_t kMaxParentheses = 64;

constexpr TermSet only(TermId term) { return TermSet{1} << term; }
constexpr bool contains(TermSet terms, TermId term) { return (terms & only(term)) != 0; }
constexpr TermId first_of(TermSet terms) { return static_cast<TermId>(std::countr_zero(terms)); }

template <typename Visit>
void for_each_term(TermSet terms, Visit visit) {
  for (; terms != 0; terms &= terms - 1) visit(first_of(terms));
}

// Where a term stands in its pattern.
struct Place {
  // Whether it stands in a `not followed by`.
  bool negated = false;
  // The terms that are over, if they are matched at all, before it begins.
  TermSet earlier = 0;
  // The terms in the other operands of each `with` around it.
  TermSet alongside = 0;
  // The number of the part of the outermost chain that it is in. For a negated term, that of the next part.
  std::uint32_t stage = 0;
  // Whether it can matter at which event the term's part ends, rather than only that it ends early.
  bool end_matters = false;
};

// What the manual calls an occurrence: `3 times failed as f[port = 22]`.
struct Term {
  static constexpr std::uint32_t kUnbounded = UINT32_MAX;

  std::string type;
  std::string alias;
  // How many events it covers.
  std::uint32_t least = 1;
  std::uint32_t most = 1;
  // Whether other events may come between them, as with `times`.
  bool has_gaps = false;
  std::shared_ptr<const sql::Node> condition;
  Span span;
  Place place;

  bool is_single() const { return least == 1 && most == 1; }
  // Whether it takes every event that fits, as `>=3 times a` does.
  bool is_greedy() const { return has_gaps && most == kUnbounded; }
};

// What lies between two parts of a chain, or after the last.
struct Gap {
  bool is_empty = false;       // The link is `then`.
  std::vector<NodeId> barred;  // The parts that `not followed by` names.
};

struct Node {
  enum class Kind { kTerm, kOr, kAnd, kWith, kChain };

  Kind kind = Kind::kTerm;
  TermId term = 0;
  // The operands. Those of a chain are the ones that must happen.
  std::vector<NodeId> parts;
  // A chain has a gap before each part, and one after the last. The first is unused.
  std::vector<Gap> gaps;
  // The terms in it, except those that it negates.
  TermSet terms = 0;
  // Whether it may cover no event, as `0 to 1 a` may.
  bool is_optional = false;
};

struct Pattern {
  std::string text;
  std::vector<Term> terms;
  std::vector<Node> nodes;
  // Always a chain, if only of one part. No other chain has anything barred.
  NodeId root = 0;

  bool ends_in_absence() const { return !nodes[root].gaps.back().barred.empty(); }
  template <typename Test>
  TermSet terms_where(Test test) const {
    TermSet found = 0;
    for (TermId id = 0; id < terms.size(); ++id) found |= test(terms[id]) ? only(id) : 0;
    return found;
  }
  TermSet all_terms() const { return ~TermSet{0} >> (kMaxTerms - terms.size()); }
  TermSet negated_terms() const { return all_terms() & ~nodes[root].terms; }
  std::string_view text_at(Span span) const {
    return std::string_view{text}.substr(span.begin, span.end - span.begin);
  }
};

}  // namespace ep::pattern

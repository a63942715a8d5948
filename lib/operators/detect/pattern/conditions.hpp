// The [conditions] of a pattern. One that reads only its own event is settled on arrival. The others wait
// until the event is matched, and read the rows of its Payload.
//
// *Bindings* are a row of the offered columns: what a partial match remembers of its earlier occurrences.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "operators/detect/pattern/columns.hpp"
#include "operators/detect/pattern/syntax.hpp"
#include "sql/compiler/expression.hpp"

namespace ep::pattern {

class Conditions {
 public:
  // Throws UsageError. `pattern` must outlive this object.
  Conditions(const Pattern& pattern, const sql::Language& language, json::Projection& projection);
  Conditions(const Conditions&) = delete;
  Conditions& operator=(const Conditions&) = delete;

  // The terms whose conditions read an earlier term, and the terms that they read.
  TermSet readers() const { return readers_; }
  TermSet sources() const { return offered_.terms(); }
  // The readers and sources of references that lie wholly inside a negated part.
  TermSet private_readers() const { return private_readers_; }
  TermSet private_sources() const { return private_sources_; }
  // The readers that demand an equality with earlier terms.
  TermSet equalities() const { return equalities_; }
  // The terms whose conditions wait until the event is matched.
  TermSet deferred() const { return deferred_; }
  bool uses_previous() const { return previous_depth_ > 0; }

  // On arrival. Returns `terms` without those whose conditions already fail. Throws RecordError.
  TermSet screen(const Event& event, TermSet terms) const {
    for_each_term(terms & immediate_, [&](TermId term) {
      if (!rules_[term].test->holds(event)) terms &= ~only(term);
    });
    return terms;
  }
  void extract(const Event& event, TermSet terms, Payload& payload) const;

  // Gives `payload` the rows of the events before it, which `trail` holds, and adds its own to `trail`.
  void link(Payload& payload, std::string& trail) const;

  // The rest is about the event in focus. A condition that fails to evaluate does not hold.
  void focus(const Payload& payload) { payload_ = &payload; }
  bool holds(TermId term, std::string_view bindings);
  // Returns `terms` without those of `doubtful` that do not hold.
  TermSet judge(TermSet terms, TermSet doubtful, std::string_view bindings);
  // The bindings once the event has ended the occurrence of `source`. Never empty.
  std::string bind(TermId source, std::string_view bindings) const;

  // The two sides of the equalities of `term`, as hashes. It can hold only if both exist and are equal. Both
  // are 0 for a term that demands no equality.
  std::optional<std::uint64_t> hash_of_event(TermId term);
  std::optional<std::uint64_t> hash_of_bindings(TermId term, std::string_view bindings);

  // Why a condition failed to evaluate since the last call, if one did.
  std::optional<std::string> take_failure() { return std::exchange(failure_, std::nullopt); }

 private:
  class Binder;

  struct Rule {
    std::optional<sql::Expression> test;
    std::vector<sql::Expression> event_sides;
    std::vector<sql::Expression> bound_sides;
  };

  void compile(TermId term, json::Projection& projection);
  void find_equalities(TermId term, const sql::Node& condition, Binder& binder);
  std::optional<std::uint64_t> hash_of(const std::vector<sql::Expression>& sides) const;

  const Pattern& pattern_;
  sql::Language language_;
  std::vector<Rule> rules_;
  TermSet immediate_ = 0;
  TermSet deferred_ = 0;
  TermSet readers_ = 0;
  TermSet private_readers_ = 0;
  TermSet private_sources_ = 0;
  TermSet equalities_ = 0;

  Columns own_;
  Columns offered_;
  Columns previous_;
  std::vector<std::uint32_t> last_stage_;  // For each offered column: the last that reads it.
  std::size_t previous_depth_ = 0;         // 2 for PREV(PREV(x)).

  const Payload* payload_ = nullptr;
  std::string_view bindings_;
  std::optional<std::string> failure_;
};

}  // namespace ep::pattern

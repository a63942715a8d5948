#include "operators/detect/diagnosis.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/lexer.hpp"

namespace ep::detect {
namespace {

using pattern::contains;
using pattern::only;
using pattern::spell_name;
using pattern::TermId;
using pattern::TermSet;

// So many negated events that cancel nothing are more than chance.
constexpr std::uint64_t kSuspiciouslyMany = 20;

}  // namespace

Diagnosis::Diagnosis(const pattern::Pattern& pattern, TermSet openers, Duration within)
    : pattern_(pattern),
      openers_(openers),
      within_(within),
      doubtful_(pattern.all_terms()),
      encounters_(pattern.terms.size()) {}

bool Diagnosis::needs_no_opener(TermId term) const {
  return contains(openers_, term) && pattern_.terms[term].least <= 1;
}

void Diagnosis::gather(std::string_view key, TermSet terms, EventTime time) {
  pattern::for_each_term(terms & doubtful_, [&](TermId term) {
    encounters_.expected(term, key, time);
    const std::optional<Duration> quickest = encounters_.quickest(term);
    if (needs_no_opener(term) || (quickest && *quickest <= within_)) doubtful_ &= ~only(term);
  });
  if ((terms & openers_) != 0) encounters_.open(key, time);
}

void Diagnosis::note_match() {
  has_match_ = true;
  if (!is_open_) return;
  // With a wrong key an absence matches every time, so a match alone does not show that all is well.
  bool is_well = pattern_.negated_terms() == 0;
  pattern::for_each_term(pattern_.negated_terms(),
                         [&](TermId term) { is_well = is_well || encounters_.quickest(term); });
  if (is_well) close();
}

void Diagnosis::absorb(Diagnosis& other) {
  has_match_ = has_match_ || other.has_match_;
  encounters_.absorb(other.encounters_);
  if (!other.is_open_) close();
}

void Diagnosis::close() {
  is_open_ = false;
  doubtful_ = 0;
  encounters_.close();
}

std::optional<std::string> Diagnosis::conclude(TermSet occurred, bool has_key,
                                               const pattern::Matcher::Counters& counters) const {
  if (!is_open_) return std::nullopt;
  for (TermId id = 0; id < pattern_.terms.size(); ++id) {
    const pattern::Term& term = pattern_.terms[id];
    if (!contains(occurred, id)) continue;
    if (!term.place.negated) {
      const std::optional<std::string> cause = has_match_ || term.least == 0 ? std::nullopt : cause_in(id);
      if (cause) return "no match: " + *cause;
    } else if (has_match_ && has_key && encounters_.count(id) >= kSuspiciouslyMany &&
               !encounters_.quickest(id)) {
      return "warning: " +
             encounters_.describe_unmet(id, spell_name(term.type), list_types(pattern_, openers_));
    }
  }
  // A type that never occurred has had its own warning.
  const TermSet needed =
      pattern_.terms_where([](const pattern::Term& term) { return !term.place.negated && term.least > 0; });
  if (has_match_ || counters.started == 0 || (needed & ~occurred) != 0) return std::nullopt;
  // An absence that is cancelled every time is the good news that its user hopes for.
  if (pattern_.ends_in_absence() && counters.expired == 0) return std::nullopt;
  return fmt::format(
      "no match: {} could start one, and {} of them ran out of --within {}; --trace KEY shows what happened",
      count_of(counters.started, "event"), counters.expired, format_duration(within_));
}

std::optional<std::string> Diagnosis::cause_in(TermId id) const {
  const pattern::Term& term = pattern_.terms[id];
  const std::string type = spell_name(term.type);
  if (encounters_.count(id) == 0) {
    if (!term.condition) return std::nullopt;
    return fmt::format("no {} met its condition in {}", type, excerpt(pattern_.text_at(term.span)));
  }
  if (!encounters_.has_opener() || needs_no_opener(id)) return std::nullopt;
  const std::optional<Duration> quickest = encounters_.quickest(id);
  if (!quickest) return encounters_.describe_unmet(id, type, list_types(pattern_, openers_));
  if (*quickest <= within_) return std::nullopt;
  return fmt::format("--within {} may be too short: {}", format_duration(within_),
                     encounters_.describe_quickest(id, type, list_types(pattern_, openers_)));
}

}  // namespace ep::detect

#include "operators/detect/detect_diagnosis.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "operators/detect/pattern/explain.hpp"
#include "operators/detect/pattern/lexer.hpp"

namespace ep::operators {
namespace {

using pattern::contains;
using pattern::only;
using pattern::spell_name;
using pattern::TermId;
using pattern::TermSet;

constexpr std::size_t kSampledKeys = 16'000;
constexpr std::size_t kTypesListed = 8;
// So many events that cancel nothing are more than chance.
constexpr std::uint64_t kSuspiciouslyMany = 20;

std::string list_names(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kTypesListed); ++i) {
    text += (i == 0 ? "" : ", ") + spell_name(names[i]);
  }
  return names.size() > kTypesListed ? text + ", ..." : text;
}

}  // namespace

Diagnosis::Diagnosis(const pattern::Pattern& pattern, const pattern::Classifier& classifier, TermSet openers,
                     Duration within)
    : pattern_(pattern),
      classifier_(classifier),
      openers_(openers),
      within_(within),
      evidence_(pattern.terms.size()) {
  for (TermId term = 0; term < pattern.terms.size(); ++term) doubtful_ |= only(term);
}

bool Diagnosis::needs_no_opener(TermId term) const {
  return contains(openers_, term) && pattern_.terms[term].count == 1;
}

void Diagnosis::gather(const pattern::Key& key, TermSet terms, EventTime time) {
  const auto opened = opened_.find(key.hash);
  pattern::for_each_term(terms, [&](TermId term) {
    Evidence& evidence = evidence_[term];
    if (evidence.events++ == 0) evidence.some_key = key.json;
    if (needs_no_opener(term)) doubtful_ &= ~only(term);
    if (opened == opened_.end() || (evidence.quickest && *evidence.quickest <= time - opened->second)) return;
    evidence.quickest = time - opened->second;
    evidence.quickest_key = key.json;
    unmet_ &= ~only(term);
    if (*evidence.quickest <= within_) doubtful_ &= ~only(term);
  });
  if ((terms & openers_) != 0 && (opened != opened_.end() || opened_.size() < kSampledKeys)) {
    opened_[key.hash] = time;
  }
}

void Diagnosis::count_match() {
  ++matches_;
  // With a wrong key an absence matches every time, so a match alone does not show that all is well.
  const TermSet barred = pattern_.negated_terms();
  if (is_open_ && (barred == 0 || (barred & ~unmet_) != 0)) close();
}

void Diagnosis::close() {
  is_open_ = false;
  doubtful_ = 0;
  opened_ = {};
}

void Diagnosis::warn_of_misspellings(Output& out) { warn_of_missing_types(/*only_misspellings=*/true, out); }

void Diagnosis::warn_of_missing_types(bool only_misspellings, Output& out) {
  for (TermId term = 0; term < pattern_.terms.size(); ++term) {
    if (contains(classifier_.occurred() | warned_, term)) continue;
    const std::string& type = pattern_.terms[term].type;
    const std::vector<std::string> seen = classifier_.names_seen();
    const std::optional<std::string> meant = nearest(type, seen);
    if (!meant && only_misspellings) continue;

    std::string hint = "events get types from --type, --define, NAME=INPUT or their stream's name";
    if (!seen.empty()) hint = "those that did: " + list_names(seen);
    if (meant) hint = "did you mean " + spell_name(*meant) + '?';
    out.warn(fmt::format("warning: the type {} {}; {}", spell_name(type),
                         only_misspellings ? "has not occurred so far" : "never occurred", hint));
    for (TermId other = term; other < pattern_.terms.size(); ++other) {
      if (pattern_.terms[other].type == type) warned_ |= only(other);
    }
  }
}

void Diagnosis::conclude(const pattern::Matcher::Counters& counters, Output& out) {
  if (events_ == 0) return;
  warn_of_missing_types(/*only_misspellings=*/false, out);
  if (!is_open_) return;
  for (TermId term = 0; term < pattern_.terms.size(); ++term) {
    if (!contains(classifier_.occurred(), term)) continue;
    if (!pattern_.terms[term].place.negated) {
      const std::optional<std::string> cause = matches_ == 0 ? cause_in(term) : std::nullopt;
      if (cause) return out.warn("no match: " + *cause);
    } else if (matches_ > 0 && evidence_[term].events >= kSuspiciouslyMany && classifier_.key_parts() > 0) {
      return out.warn("warning: " + keys_differ(term));
    }
  }
  if (matches_ == 0 && counters.started > 0 && (warned_ & ~pattern_.negated_terms()) == 0) {
    // An absence that is cancelled every time is the good news that its user hopes for.
    if (!pattern_.ends_in_absence() || counters.expired > 0) out.warn("no match: " + outcome(counters));
  }
}

std::optional<std::string> Diagnosis::cause_in(TermId id) const {
  const pattern::Term& term = pattern_.terms[id];
  const Evidence& evidence = evidence_[id];
  const std::string type = spell_name(term.type);
  if (evidence.events == 0) {
    if (!term.condition) return std::nullopt;
    return fmt::format("no {} met its condition in {}", type, excerpt(pattern_.text_at(term.span)));
  }
  if (opened_.empty() || needs_no_opener(id)) return std::nullopt;
  if (!evidence.quickest) return keys_differ(id);
  if (*evidence.quickest <= within_) return std::nullopt;
  return fmt::format("--within {} may be too short: the quickest {} came {} after {}{}",
                     format_duration(within_), type, format_duration(*evidence.quickest),
                     list_types(pattern_, openers_),
                     classifier_.key_parts() > 0 ? ", for key " + excerpt(evidence.quickest_key) : "");
}

std::string Diagnosis::keys_differ(TermId term) const {
  const std::string type = spell_name(pattern_.terms[term].type);
  std::string text = fmt::format("no {} came after any {}", type, list_types(pattern_, openers_));
  if (classifier_.key_parts() == 0) return text;
  TermId opener = 0;
  while (!contains(openers_, opener) || evidence_[opener].events == 0) ++opener;
  std::string examples = fmt::format("the first {} had {}", type, excerpt(evidence_[term].some_key));
  if (pattern_.terms[opener].type != pattern_.terms[term].type) {
    examples += fmt::format(", the first {} {}", spell_name(pattern_.terms[opener].type),
                            excerpt(evidence_[opener].some_key));
  }
  return fmt::format("{} with the same key; is --key right? ({})", text, examples);
}

std::string Diagnosis::outcome(const pattern::Matcher::Counters& counters) const {
  return fmt::format(
      "{} could start one, and {} of them ran out of --within {}; --trace KEY shows what happened",
      count_of(counters.started, "event"), counters.expired, format_duration(within_));
}

}  // namespace ep::operators

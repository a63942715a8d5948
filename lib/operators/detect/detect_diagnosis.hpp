// Why did it not match? Gathers evidence for as long as the question is open, and names the likely cause.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/operator.hpp"
#include "operators/detect/pattern/classifier.hpp"
#include "operators/detect/pattern/matcher.hpp"

namespace ep::operators {

class Diagnosis {
 public:
  // `openers` are the terms that a match can begin with.
  Diagnosis(const pattern::Pattern& pattern, const pattern::Classifier& classifier, pattern::TermSet openers,
            Duration within);

  void count_event() { ++events_; }
  // Each event that may stand for a term, in order of time.
  void observe(const pattern::Key& key, pattern::TermSet terms, EventTime time) {
    if (doubtful_ != 0 && terms != 0) gather(key, terms, time);
  }
  void count_match();
  // For a resumed run, which has not seen all the evidence.
  void close();

  // A live stream has no end to wait for. This tells only of what looks like a typing error.
  void warn_of_misspellings(Output& out);
  void conclude(const pattern::Matcher::Counters& counters, Output& out);

 private:
  struct Evidence {
    std::uint64_t events = 0;
    std::string some_key;
    // The shortest time after an opener with the same key, and that key.
    std::optional<Duration> quickest;
    std::string quickest_key;
  };

  void gather(const pattern::Key& key, pattern::TermSet terms, EventTime time);
  bool needs_no_opener(pattern::TermId term) const;
  void warn_of_missing_types(bool only_misspellings, Output& out);
  std::optional<std::string> cause_in(pattern::TermId id) const;
  std::string keys_differ(pattern::TermId term) const;
  std::string outcome(const pattern::Matcher::Counters& counters) const;

  const pattern::Pattern& pattern_;
  const pattern::Classifier& classifier_;
  pattern::TermSet openers_;
  Duration within_;

  bool is_open_ = true;
  std::uint64_t events_ = 0;
  std::uint64_t matches_ = 0;
  // Keys, window or condition may yet turn out to be their trouble.
  pattern::TermSet doubtful_ = 0;
  // No event for these has come after an opener with its key.
  pattern::TermSet unmet_ = ~pattern::TermSet{0};
  pattern::TermSet warned_ = 0;
  std::vector<Evidence> evidence_;
  tsl::robin_map<std::uint32_t, EventTime> opened_;  // By the hash of the key, for a sample of keys.
};

}  // namespace ep::operators

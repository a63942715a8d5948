// Events of one time are taken in the order of their arrival. With dates for times, a shipment may so come
// before the order of the same day, and fail to cancel its absence. This notices when that raises an alert.
#pragma once

#include <tsl/robin_set.h>

#include <optional>
#include <string>

#include "core/base/time.hpp"
#include "operators/detect/pattern/syntax.hpp"

namespace ep::detect {

class TieWatch {
 public:
  TieWatch(const pattern::Pattern& pattern, pattern::TermSet openers);

  bool observes(pattern::TermSet terms) const { return (terms & barred_) != 0; }
  // For an event whose key has no partial match.
  void on_first_event(std::string_view key, pattern::TermSet terms, EventTime time) {
    if (observes(terms) || time <= tied_until_) gather(key, terms, time);
  }
  void on_absence(std::string_view key, EventTime start);
  void absorb(const TieWatch& other);

  // Returns it only once.
  std::optional<std::string> take_warning();

 private:
  void gather(std::string_view key, pattern::TermSet terms, EventTime time);

  const pattern::Pattern& pattern_;
  pattern::TermSet openers_;
  pattern::TermSet barred_;  // None once the question is settled.

  // The keys of the barred events of one time that found nothing to cancel, as hashes.
  tsl::robin_set<std::uint64_t> unused_;
  EventTime time_of_unused_ = kBeginningOfTime;
  EventTime tied_until_ = kBeginningOfTime;
  bool are_all_dates_ = true;
  tsl::robin_set<std::uint64_t> tied_starts_;  // Hashes of a key and a time.
  bool has_alerted_ = false;
  bool has_warned_ = false;
};

}  // namespace ep::detect

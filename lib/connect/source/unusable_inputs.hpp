// A file or topic of which every record is rejected is being misread, say because its time has another name.
// The events that it holds could cancel any absence, so time must not move on without it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "connect/source/feed.hpp"
#include "core/base/error.hpp"

namespace ep::source {

class UnusableInputs {
 public:
  // The inputs are topics, or else files.
  explicit UnusableInputs(bool are_topics) : are_topics_(are_topics) {}

  // Call for each split's first event, and for every event unless empty().
  void on_event(SplitId split, const formats::Message& message);
  // Call for a rejected record of a split that has had no event. Throws UsageError if an option would
  // make the input usable, so that no checkpoint passes over its records.
  void on_rejected(SplitId split, const formats::Message& message, const RecordError& error);
  void forget(SplitId split);

  bool empty() const { return suspects_.empty(); }
  // Names one of them, with advice.
  std::string describe() const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  struct Suspect {
    SplitId split;
    std::string input;
    bool lacks_time;
  };

  std::string_view input_of(const formats::Message& message) const {
    return are_topics_ ? message.topic : message.input;
  }

  bool are_topics_;
  std::vector<Suspect> suspects_;
  // The inputs with partitions that have had an event in any of them.
  std::set<std::string, std::less<>> usable_;
};

}  // namespace ep::source

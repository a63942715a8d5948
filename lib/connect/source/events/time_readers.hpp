// A reader of times for each input, since a time without a year depends on those before it in its own input.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sql/calendar/event_time_reader.hpp"

namespace ep::source {

class TimeReaders {
 public:
  // Throws UsageError.
  explicit TimeReaders(const calendar::TimeSettings& settings = {})
      : shared_(settings), completes_years_(settings.year.has_value()) {}

  calendar::EventTimeReader& of(std::string_view input) { return completes_years_ ? own_of(input) : shared_; }
  // For what does not depend on earlier times. Do not read() with it.
  calendar::EventTimeReader& shared() { return shared_; }

  bool depends_on_order() const { return completes_years_; }
  void rewind() { by_input_.clear(); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  calendar::EventTimeReader& own_of(std::string_view input);

  calendar::EventTimeReader shared_;
  bool completes_years_;
  std::map<std::string, calendar::EventTimeReader, std::less<>> by_input_;
};

}  // namespace ep::source

// Java's date and time patterns, such as "yyyy-MM-dd HH:mm:ss", compiled once. Names are English.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "sql/calendar/timestamp_text.hpp"

namespace ep::calendar {

class TimePattern {
 public:
  enum class Dialect {
    kDateTimeFormatter,
    // As above, but it reads names in any case, and does not take February 30 for the end of February.
    kEventTime,
    // Fewer letters, `S` counts milliseconds, and in reading, widths are free and text may follow.
    kSimpleDateFormat,
  };

  // Throws RecordError if Java would refuse the pattern.
  explicit TimePattern(std::string_view pattern, Dialect dialect = Dialect::kDateTimeFormatter);

  // Appends what the clocks of `zone` show at `time`.
  void format(Buffer& out, EventTime time, Zone zone) const;

  // Returns nothing if `text` does not fit. Fields that the pattern lacks are those of
  // `default_year`-01-01T00:00.
  std::optional<Timestamp> parse(std::string_view text, int default_year = 1970) const;

  // Whether it has a field with any of these letters.
  bool uses(std::string_view letters) const;
  // What is wrong with a pattern such as YYYY-MM-DD, which Java takes, and which gives other times than were
  // meant.
  enum class Use { kRead, kWrite };
  std::optional<std::string_view> find_slip(Use use) const;
  const std::string& text() const { return text_; }

  // A run of one letter, or literal text if `letter` is 0. '[' and ']' enclose an optional section.
  struct Item {
    char letter = 0;
    int count = 0;
    int width = 0;  // The padded width, which a run of `p` before it gives.
    std::string literal;

    bool is_number() const;
  };

 private:
  std::string text_;
  Dialect dialect_;
  std::vector<Item> items_;
};

}  // namespace ep::calendar

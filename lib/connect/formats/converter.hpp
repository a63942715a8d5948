// Turns a row of a table, or a line of a log, into a JSON object. Readers only find where records end, and
// leave this costlier step to the event maker, which may run on several threads.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/object_writer.hpp"

namespace ep::formats {

// A converter never changes, so threads can share it.
class Converter : public std::enable_shared_from_this<Converter> {
 public:
  struct Traits {
    std::string_view format;
    // The format says where the time is, so no property is searched for one.
    bool is_timed = false;
    // A line without a time, such as one of a stack trace, belongs with the line before.
    bool has_continuations = false;
    bool is_table = false;
  };

  // The views die with the record, and when the writer is next used.
  struct Result {
    std::string_view object;
    std::string_view time;  // As it was written. Empty if the record names none.
    // The object is valid JSON on one line, and has no key that starts with an underscore.
    bool is_checked = true;
    // If not empty, these save a scan of the object. They are the object, the raw value of each of columns(),
    // and an empty view.
    std::span<const std::string_view> values;
    // The property `time` is one that expressions could not read, such as "Mar  2 10:00:07". The event time
    // replaces it.
    bool is_time_partial = false;
  };

  explicit Converter(Traits traits) : traits_(traits) {}
  virtual ~Converter() = default;

  const Traits& traits() const { return traits_; }

  // `record` may hold any bytes. Throws RecordError.
  virtual Result convert(std::string_view record, ObjectWriter& out) const = 0;

  // Two shortcuts for looking ahead, which return nothing if it takes convert() to tell. They give the
  // Result::time, or the text of a top-level property, even of a record that convert() would reject.
  virtual std::string_view peek_time(std::string_view /*record*/) const { return {}; }
  virtual std::string_view peek_property(std::string_view /*record*/, std::string_view /*name*/) const {
    return {};
  }

  // The names of the properties, if every record has the same.
  virtual std::vector<std::string> columns() const { return {}; }

  // False for a line that can only continue a record.
  virtual bool starts_record(std::string_view /*line*/) const { return true; }

  // For a last line without a line end: whether it stops where its time does, which may so lack its zone.
  virtual bool may_be_cut_in_time(std::string_view /*line*/) const { return false; }
  // For the first line: whether the program that printed the log has added it.
  virtual bool is_title(std::string_view /*line*/) const { return false; }

  // The options of ep-source that select it, for --describe.
  virtual std::vector<std::string> arguments() const { return {"--format", std::string{traits_.format}}; }

  bool can_convert(std::string_view record) const;

 private:
  Traits traits_;
};

}  // namespace ep::formats

// Reads what kafka-console-consumer prints: columns between tabs, each optional, and nothing escaped.
//
//   CreateTime:1740996000137  Partition:0  Offset:0  source:web  ann  {"id":"o-1001"}
#pragma once

#include <optional>
#include <vector>

#include "connect/formats/line_splitter.hpp"
#include "connect/formats/read_options.hpp"

namespace ep::formats {

// Whether a line starts with a column such as "Offset:7".
bool has_console_label(std::string_view line);
// Whether a line can be the first of such a dump.
bool looks_like_console_record(std::string_view line);

class ConsoleReader final : public Reader {
 public:
  static constexpr std::string_view kName = "kafka-console-consumer";

  ConsoleReader(Input& input, const ReadOptions& options)
      : lines_(input, options.limits.max_record, LineSplitter::Content::kBytes),
        limits_(options.limits),
        is_framed_(options.is_framed) {}

  Status next(Message& message) override;
  std::string_view format() const override { return kName; }
  bool is_dump() const override { return true; }
  void count_lines_from(std::uint64_t line) override { lines_.move_to({lines_.position().offset, line}); }
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  Status peek_line();
  bool starts_record(std::string_view line) const;
  bool is_lone_value(std::string_view line) const;
  bool is_whole() const;
  void parse(Message& message);
  void parse_headers(std::string_view column);
  bool is_in_number_key() const;
  std::size_t find_value(std::string_view columns) const;
  void drop_carriage_returns_of_text();

  LineSplitter lines_;
  json::Limits limits_;
  bool is_framed_;
  bool labelled_ = false;    // Records start with a label, such as "Offset:".
  bool lacks_keys_ = false;  // One of them had only its value after the labels.

  // A payload may have several lines, so a record is gathered until it is whole or the next one starts.
  Buffer record_;
  std::optional<LineSplitter::Position> record_start_;
  std::string_view problem_;
  Message line_;
  std::optional<LineSplitter::Position> line_start_;  // If `line_` has been read, but not used.

  std::vector<Header> headers_;
};

}  // namespace ep::formats

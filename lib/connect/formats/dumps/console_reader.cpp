#include "connect/formats/dumps/console_reader.hpp"

#include <algorithm>

#include "connect/formats/dumps/console_columns.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;

// Takes the first column off `rest` if it starts with `label`, and returns what follows the label.
std::optional<std::string_view> take_column(std::string_view& rest, std::string_view label) {
  const std::size_t tab = rest.starts_with(label) ? rest.find('\t') : kNotFound;
  if (tab == kNotFound) return std::nullopt;
  const std::string_view value = rest.substr(label.size(), tab - label.size());
  rest.remove_prefix(tab + 1);
  return value;
}

// Returns the columns that have no label: headers, key and value.
std::string_view read_labelled_columns(std::string_view rest, Message& message) {
  for (const std::string_view label : {"CreateTime:", "LogAppendTime:", "NO_TIMESTAMP"}) {
    if (const auto millis = take_column(rest, label)) {
      message.timestamp = kafka_timestamp(parse_integer(*millis));
    }
  }
  if (const auto partition = take_column(rest, "Partition:")) message.partition = parse_integer(*partition);
  if (const auto offset = take_column(rest, "Offset:")) message.offset = parse_integer(*offset);
  for (const std::string_view label : {"Delivery:", "Epoch:"}) take_column(rest, label);
  return rest;
}

std::string_view unlabelled_columns(std::string_view record) {
  Message ignored;
  return read_labelled_columns(record, ignored);
}

std::optional<std::string_view> unless_null(std::string_view text) {
  return text == "null" ? std::nullopt : std::optional{text};
}

}  // namespace

bool has_console_label(std::string_view line) { return unlabelled_columns(line).size() < line.size(); }

bool looks_like_console_record(std::string_view line) {
  if (has_console_label(line) || (line.starts_with("{\"") && line.ends_with("}\tnull"))) return true;
  // A key, or headers and a key, before an object. In JSON a tab comes after punctuation or other space.
  const std::size_t tab = line.find("\t{");
  if (tab == kNotFound || trim(line.substr(0, tab)).empty() ||
      std::count(line.begin(), line.begin() + tab, '\t') > 1) {
    return false;
  }
  return std::string_view{":,[ "}.find(line[tab - 1]) == kNotFound;
}

Status ConsoleReader::next(Message& message) {
  for (;;) {
    const Status status = peek_line();
    if (status != Status::kReady && (!record_start_ || status == Status::kWait)) return status;
    if (status != Status::kReady) break;
    const std::string_view line = line_.original;
    if (record_start_ &&
        ((starts_record(line) && !is_in_number_key()) || is_chatter(line) || !line_.problem.empty()))
      break;

    const LineSplitter::Position start = *std::exchange(line_start_, std::nullopt);
    if (record_start_) {
      record_.push_back('\n');
    } else if (trim(line).empty() || is_chatter(line)) {
      continue;
    } else {
      labelled_ = labelled_ || has_console_label(line);
      record_.clear();
      record_start_ = start;
      problem_ = line_.problem;
    }
    record_.append(line);
    if (record_.size() > limits_.max_record) problem_ = kTooLong;
    if (!problem_.empty() || is_whole()) break;
  }
  drop_carriage_returns_of_text();
  parse(message);
  const bool is_torn = lines_.has_ended_in_line() && !line_start_ && message.payload &&
                       message.payload->starts_with('{') && !is_whole();
  if (is_torn) message.problem = kCutOff;
  record_start_.reset();
  return Status::kReady;
}

Status ConsoleReader::peek_line() {
  if (line_start_) return Status::kReady;
  const LineSplitter::Position start = lines_.position();
  const Status status = lines_.next(line_);
  if (status == Status::kReady) line_start_ = start;
  return status;
}

bool ConsoleReader::starts_record(std::string_view line) const {
  if (labelled_) return has_console_label(line);
  return line.starts_with("\t{\"") || (line.find('\t') != kNotFound && !is_space(line.front()));
}

// By default the console consumer prints no column but the value.
bool ConsoleReader::is_lone_value(std::string_view line) const { return !labelled_ && may_be_json(line); }

// Without labels, only its size tells that a line break is one of a key's bytes.
bool ConsoleReader::is_in_number_key() const { return !labelled_ && ends_in_number_key(record_.view()); }

// Whether the record can end with the line that was added last.
bool ConsoleReader::is_whole() const {
  const std::string_view record = record_.view();
  const std::size_t newline = record.rfind('\n');
  if (is_in_number_key()) return false;
  if (newline == kNotFound && !starts_record(record)) return true;
  if ((newline == kNotFound || newline < find_value_after_binary_key(record).value_or(0)) &&
      (record.ends_with("\tnull") || record.ends_with("\tnull\r")))
    return true;
  // An indented line does not close a payload. Not asking saves validating it again and again.
  const std::string_view line = record.substr(newline + 1);
  if (newline != kNotFound && line.starts_with("  ") && line.size() < record.size() / 16) return false;
  const std::string_view columns = unlabelled_columns(record);
  return trim(line).ends_with('}') && !json::validate(columns.substr(find_value(columns)), limits_.max_depth);
}

// Both key and value may hold tabs. The value starts at the first column from which the rest is a payload.
std::size_t ConsoleReader::find_value(std::string_view columns) const {
  constexpr int kMostColumns = 8;
  std::size_t start = 0;
  for (int column = 0; column < kMostColumns; ++column) {
    const std::string_view rest = columns.substr(start);
    const std::size_t tab = rest.find('\t');
    if (tab == kNotFound || (rest.starts_with('{') && !json::validate(rest, limits_.max_depth))) break;
    // Only a binary key has line breaks.
    if (rest.find('\n') < tab && utf8::is_text(columns.substr(0, start + tab))) break;
    start += tab + 1;
  }
  if (start == 0 || may_be_json(columns.substr(start))) return start;
  start = find_value_after_binary_key(columns).value_or(find_text_value(columns));
  if (lacks_keys_ && !utf8::is_text(columns) && !is_after_text_key(columns, start)) return 0;
  // The id in a registry's prefix can pass for a number with a tab after it.
  return is_framed_ && has_prefix(columns) && !has_prefix(columns.substr(start)) ? 0 : start;
}

// They end the lines of a dump that was saved on Windows, but are data in a key or a binary value.
void ConsoleReader::drop_carriage_returns_of_text() {
  if (record_.view().find('\r') == kNotFound) return;
  const std::string record = record_.str();
  const std::string_view columns = unlabelled_columns(record);
  const std::string_view value = columns.substr(find_value(columns));
  if (!may_be_json(value) && !utf8::is_text(value)) return;
  record_.clear();
  record_.append({record.data(), value.data()});
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (value[i] != '\r' || (i + 1 < value.size() && value[i + 1] != '\n')) record_.push_back(value[i]);
  }
}

void ConsoleReader::parse(Message& message) {
  message = {
      .problem = problem_, .input = message.input, .line = record_start_->line, .original = record_.view()};
  const bool has_columns =
      labelled_ ? has_console_label(record_.view()) : record_.view().find('\t') != kNotFound;
  if (problem_.empty() && !has_columns && !is_lone_value(record_.view())) {
    message.problem = "the line lacks the columns of kafka-console-consumer";
  }
  const std::string_view columns = read_labelled_columns(record_.view(), message);
  if (const std::size_t at = columns.find('\r'); at != kNotFound && has_console_label(columns.substr(at + 1)))
    message.problem = "the lines of the dump end with CR alone; convert them with tr '\\r' '\\n'";
  const std::size_t value = find_value(columns);
  message.payload = unless_null(columns.substr(value));
  lacks_keys_ |= labelled_ && has_columns && value == 0;
  if (value == 0) return;
  if (message.problem.empty() && is_doubtful_key(columns, value)) {
    message.problem =
        "the record is binary, and its tab may follow a key or be part of the value; dump it with kcat -J";
  }

  // A single column with a colon may be headers or a key, so it serves as both.
  std::string_view key = columns.substr(0, value - 1);
  const std::string_view first = key.substr(0, key.find('\t'));
  if (may_be_headers(first)) {
    parse_headers(first);
    message.headers = headers_;
    if (first.size() < key.size()) key.remove_prefix(first.size() + 1);
  }
  if (key != "NO_HEADERS") message.key = unless_null(key);
}

void ConsoleReader::parse_headers(std::string_view column) {
  headers_.clear();
  for (std::size_t colon = column.find(':'); colon != kNotFound; colon = column.find(':')) {
    // The value runs up to the comma before the next name.
    const std::size_t next_colon = column.find(':', column.find(',', colon));
    const std::size_t end = next_colon == kNotFound ? column.size() : column.rfind(',', next_colon);
    headers_.push_back({column.substr(0, colon), unless_null(column.substr(colon + 1, end - colon - 1))});
    column.remove_prefix(std::min(end + 1, column.size()));
  }
}

void ConsoleReader::save(StateWriter& out) const {
  record_start_.value_or(line_start_.value_or(lines_.position())).save(out);
  out.flag(labelled_);
  out.flag(lacks_keys_);
}

void ConsoleReader::restore(StateReader& in) {
  lines_.restore(in);
  labelled_ = in.flag();
  lacks_keys_ = in.version() > 1 && in.flag();
}

}  // namespace ep::formats

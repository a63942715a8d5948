#include "operators/source/input_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "connect/formats/encoding.hpp"
#include "connect/formats/registry.hpp"
#include "connect/io/file.hpp"
#include "connect/source/events/event_maker.hpp"
#include "core/base/error.hpp"
#include "core/base/list.hpp"
#include "core/base/text.hpp"
#include "core/time/civil.hpp"
#include "sql/compiler/path_parser.hpp"

namespace ep::source {
namespace {

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  const bool is_usable =
      text.size() == 1 && static_cast<unsigned char>(text[0]) < 0x7F && text.find_first_of("\"\r\n") != 0;
  if (!is_usable)
    throw UsageError{fmt::format("--delimiter: \"{}\" is not `tab` or one ASCII character other than a quote",
                                 excerpt(text))};
  return text[0];
}

std::vector<std::string> parse_columns(std::string_view list) {
  std::vector<std::string> names;
  for (std::string_view name : split_list(list)) {
    if (name.size() > 1 && name.starts_with('`') && name.ends_with('`'))
      name = name.substr(1, name.size() - 2);
    if (!name.empty() && std::ranges::count(names, name) > 0) {
      throw UsageError{fmt::format("--columns: {} is named twice", excerpt(name))};
    }
    names.emplace_back(name);
  }
  if (std::ranges::all_of(names, &std::string::empty))
    throw UsageError{"--columns: give the names, as in --columns id,at,amount"};
  return names;
}

// The name of the format that the options stand for, or nothing to have it detected.
std::string format_of(const InputFlags& flags) {
  const bool is_table = flags.delimiter || flags.columns || !flags.decimal.empty();
  if (flags.regex && (is_table || !flags.format.empty())) {
    throw UsageError{
        "--regex is a format of its own, and does not go with --format or the options for tables"};
  }
  if (flags.regex) return std::string{formats::kRegex.name};
  if (is_table && flags.format.empty()) return std::string{formats::kCsv.name};
  if (is_table && flags.format != formats::kCsv.name && flags.format != formats::kTsv.name) {
    throw UsageError{fmt::format(
        "--delimiter, --columns and --decimal are for tables, and not for --format {}", flags.format)};
  }
  // These say what the payloads of messages are. A container file is always detected.
  return flags.format.starts_with("avro") || flags.format == "protobuf" ? "" : flags.format;
}

formats::ReadOptions read_options(const InputFlags& flags) {
  formats::ReadOptions reading{.format = format_of(flags),
                               .limits = flags.events.limits,
                               .encoding = flags.encoding.value_or(""),
                               .may_guess = flags.describe,
                               .regex = flags.regex.value_or(""),
                               .multiline = flags.multiline};
  if (flags.encoding) formats::make_transcoder(*flags.encoding);
  if (flags.delimiter) reading.delimiter = parse_delimiter(*flags.delimiter);
  if (flags.columns) reading.columns = parse_columns(*flags.columns);
  if (!flags.decimal.empty()) {
    reading.decimal_mark =
        flags.decimal == "comma" ? formats::DecimalMark::kComma : formats::DecimalMark::kPointWithCommas;
  }
  for (const CastOption& cast : flags.events.casts) {
    const json::Path path = sql::parse_path("--cast", cast.path);
    if (cast.type == "string" && path.size() == 1) reading.text_columns.push_back(path.front().name);
  }
  for (const json::Step& step :
       flags.events.each ? sql::parse_path("--each", *flags.events.each) : json::Path{}) {
    if (step.kind == json::Step::Kind::kMember) {
      reading.wrapper_path.push_back(step.name);
      continue;
    }
    // An index means nothing once the elements are apart.
    if (step.kind != json::Step::Kind::kEveryElement) reading.wrapper_path.clear();
    break;
  }
  return reading;
}

void check_multiline(const EventOptions& events) {
  const formats::Format* format = formats::format_named(events.reading.format);
  if (format != nullptr && !formats::joins_lines(*format, events.reading)) {
    throw UsageError{"--multiline needs --regex, or --format text, syslog or logfmt"};
  }
  if (format == &formats::kTextLines && !events.time) {
    throw UsageError{"--multiline with --format text needs --time, since a line with a time starts a record"};
  }
}

void check_for_kafka(const InputFlags& flags) {
  const std::string& name = flags.events.reading.format;
  const formats::Format* format = formats::format_named(name);
  if (format != nullptr && format != &formats::kJson && format->make_converter == nullptr) {
    throw UsageError{fmt::format("{} is a format of files, and not of the messages in a topic", name)};
  }
  if (flags.encoding || flags.multiline)
    throw UsageError{"--encoding and --multiline are for files, and not for a topic"};
}

}  // namespace

void add_input_options(cli::Tool& tool, InputFlags& flags) {
  std::vector<std::pair<std::string, std::string>> choices{{"avro-registry", "avro-registry"},
                                                           {"protobuf", "protobuf"}};
  for (const std::string& name : formats::format_names()) choices.emplace_back(name, name);
  tool.add_choice({"--format", "FORMAT", "read this format instead of detecting it"}, flags.format, choices);
  tool.add({"--encoding", "NAME", "the encoding of text, such as windows-1252 (default: UTF-8)"},
           flags.encoding);
  tool.add({"--delimiter", "CHAR", "what separates the cells of a table (default: detected)"},
           flags.delimiter);
  tool.add({"--columns", "LIST", "the names of the columns, for a table without a header"}, flags.columns);
  tool.add_choice({"--decimal", "MARK", "the decimal mark in a table (default: detected)"}, flags.decimal,
                  {{"point", "point"}, {"comma", "comma"}});
  tool.add({"--regex", "REGEX", "read lines of text, with a property for each named group"}, flags.regex);
  tool.add({"--multiline", "", "join a line without a time to the event before it"}, flags.multiline);
  tool.add({"--each", "PATH", "make an event of each element of this array"}, flags.events.each);
  add_schema_options(tool, flags.schemas);
  tool.add({"--describe", "", "report what the input holds, instead of writing events"}, flags.describe);
}

void add_event_options(cli::Tool& tool, InputFlags& flags) {
  EventOptions& events = flags.events;
  tool.add({"--name", "NAME", "the name of the stream"}, events.name);
  tool.add({"--time", "EXPR", "the event time, usually a property"}, events.time);
  tool.add({"--time-format", "FORMAT", "a unit such as seconds or millis, or a Java pattern"},
           events.time_format);
  tool.add_number({"--year", "YEAR", "the year of the first time that names none"}, flags.year,
                  calendar::kFirstYear, calendar::kLastYear);
  tool.add_expression_options();
  tool.add({"--cast", "PATH=TYPE", "convert a property"}, flags.casts);
  tool.add({"--keep", "PATH", "keep only these properties"}, events.keep);
  tool.add({"--drop", "PATH", "leave out a property"}, events.drop);
  tool.add({"--time-as", "NAME", "add the Kafka timestamp as a property (default: event_time)"},
           events.time_as);
  tool.add({"--key-as", "NAME", "add the message key as a property"}, events.key_as);
  tool.add({"--header-as", "NAME=HEADER", "add a message header as a property"}, flags.headers);
  tool.add({"--meta-as", "NAME", "add topic, partition, offset and timestamp as a property"}, events.meta_as);
  tool.add({"--type-as", "NAME", "add the name of the Avro record or Protobuf message as a property"},
           events.type_as);
  tool.add({"--keep-tombstones", "", "make events of messages without a payload"}, events.keep_tombstones);
}

void complete_event_options(cli::Tool& tool, InputFlags& flags, bool reads_kafka) {
  EventOptions& events = flags.events;
  events.language = tool.language();
  events.limits = {tool.settings().max_record, tool.settings().max_depth};
  events.payload = payload_options(tool, flags.schemas, flags.format, reads_kafka);
  events.find_time = !flags.describe;
  if (flags.year != 0) events.year = static_cast<int>(flags.year);
  for (const auto& [path, type] : flags.casts) events.casts.push_back({path, to_lower(type)});
  for (const auto& [property, header] : flags.headers) events.headers.push_back({property, header});
  events.reading = read_options(flags);
  events.reading.is_framed =
      flags.format == "avro-registry" || (flags.schemas.registry && !flags.schemas.file);
  if (reads_kafka) check_for_kafka(flags);
  if (!flags.multiline) return;
  check_multiline(events);
  events.reading.make_time_test = [events] { return make_time_test(events); };
}

void append_input_arguments(std::vector<std::string>& words, const InputFlags& flags) {
  const auto repeat = [&words](const char* option, const std::optional<std::string>& value) {
    if (value) words.insert(words.end(), {option, *value});
  };
  repeat("--encoding", flags.encoding);
  repeat("--delimiter", flags.delimiter == "\t" ? "tab" : flags.delimiter);
  repeat("--columns", flags.columns);
  if (!flags.decimal.empty()) repeat("--decimal", flags.decimal);
  repeat("--regex", flags.regex);
  if (flags.multiline) words.emplace_back("--multiline");
  repeat("--each", flags.events.each);
  append_schema_arguments(words, flags.schemas);
}

}  // namespace ep::source

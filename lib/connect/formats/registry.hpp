// The formats that a file can have. To add one, define its Format in a file of its own, declare it here, and
// list it in registry.cpp.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/formats/converter.hpp"
#include "connect/formats/read_options.hpp"
#include "connect/formats/reader.hpp"

namespace ep::formats {

// A format has either `make_reader` or `make_converter`.
struct Format {
  std::string_view name;  // For --format, and saved in checkpoints.
  // The input and the options outlive the reader.
  std::unique_ptr<Reader> (*make_reader)(Input&, const ReadOptions&) = nullptr;
  // For a format in which each line stands by itself, so that it can also be the payload of a message.
  // Throws UsageError.
  std::shared_ptr<const Converter> (*make_converter)(const ReadOptions&) = nullptr;
  // Whether a line can be of no other format. A log is detected if most of its first lines are.
  bool (*is_typical)(std::string_view line) = nullptr;
};

template <typename Type>
std::shared_ptr<const Converter> converter_of(const ReadOptions& options) {
  return std::make_shared<Type>(options);
}

template <typename Type>
std::unique_ptr<Reader> reader_of(Input& input, const ReadOptions& options) {
  return std::make_unique<Type>(input, options);
}

extern const Format kJson, kAvro, kConsole, kCsv, kTsv;
extern const Format kTextLines, kRegex, kSyslog, kAccess, kLogfmt, kZeek, kCri, kFluentd, kPrefixedJson;

std::span<const Format* const> all_formats();

// What a reader can be told to read. With "json", every record is an event, even if it looks like part of a
// dump.
std::vector<std::string> format_names();

// Whether --multiline applies to the format.
bool joins_lines(const Format& format, const ReadOptions& options);

// Returns kJson for the name of a JSON dump, and null for an unknown name.
const Format* format_named(std::string_view name);

}  // namespace ep::formats

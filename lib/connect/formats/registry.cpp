#include "connect/formats/registry.hpp"

#include <array>

#include "connect/formats/avro_reader.hpp"
#include "connect/formats/dumps/console_reader.hpp"
#include "connect/formats/json/json_reader.hpp"

namespace ep::formats {

constinit const Format kJson{
    .name = "json", .make_reader = [](Input& input, const ReadOptions& options) -> std::unique_ptr<Reader> {
      const bool is_named = format_named(options.format) == &kJson;
      return std::make_unique<JsonReader>(input, options, is_named ? options.format : "");
    }};

constinit const Format kAvro{
    .name = "avro", .make_reader = [](Input& input, const ReadOptions& options) -> std::unique_ptr<Reader> {
      return std::make_unique<AvroReader>(input, options.limits);
    }};

constinit const Format kConsole{
    .name = ConsoleReader::kName,
    .make_reader = [](Input& input, const ReadOptions& options) -> std::unique_ptr<Reader> {
      return std::make_unique<ConsoleReader>(input, options);
    }};

std::span<const Format* const> all_formats() {
  // Logs are detected in this order.
  static constexpr std::array kAll{&kJson,   &kCsv,          &kTsv,     &kTextLines, &kRegex,
                                   &kZeek,   &kCri,          &kFluentd, &kAccess,    &kSyslog,
                                   &kLogfmt, &kPrefixedJson, &kAvro,    &kConsole};
  return kAll;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names{"jsonl"};
  for (const Format* format : all_formats()) {
    if (format != &kRegex) names.emplace_back(format->name);
  }
  for (const DumpFormat& dump : dump_formats()) names.emplace_back(dump.name);
  return names;
}

bool joins_lines(const Format& format, const ReadOptions& options) {
  return format.make_converter != nullptr && format.make_converter(options)->traits().has_continuations;
}

const Format* format_named(std::string_view name) {
  for (const Format* format : all_formats()) {
    if (format->name == name) return format;
  }
  return name == "jsonl" || dump_format_named(name) != nullptr ? &kJson : nullptr;
}

}  // namespace ep::formats

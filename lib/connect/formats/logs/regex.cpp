// --regex: a property for each named group.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/registry.hpp"
#include "core/base/error.hpp"
#include "sql/functions/java_regex.hpp"
#include "sql/functions/regex_syntax.hpp"

namespace ep::formats {
namespace {

functions::Re2Pattern translate_line_regex(const std::string& regex) {
  try {
    functions::JavaRegex::compile(regex);
  } catch (const RecordError& error) {
    throw UsageError{fmt::format("--regex: {}", error.what())};
  }
  functions::Re2Pattern pattern = functions::translate_java_regex(regex);
  if (pattern.named_groups.empty()) {
    throw UsageError{"--regex: name each group that is to be a property, as in (?<level>\\w+)"};
  }
  return pattern;
}

class RegexConverter final : public Converter {
 public:
  explicit RegexConverter(const ReadOptions& options)
      : RegexConverter(translate_line_regex(options.regex), options) {}

  Result convert(std::string_view record, ObjectWriter& out) const override {
    record = out.repaired(record);
    LineCursor lines{record};
    const std::string_view line = lines.take_until('\n');
    std::string_view continuation = lines.rest();
    thread_local std::vector<re2::StringPiece> found;
    found.resize(static_cast<std::size_t>(groups_.back().number) + 1);
    if (!match(line, found)) throw RecordError{"the line does not match --regex"};

    Result result{.is_checked = !has_underscore_};
    out.begin();
    for (const Group& group : groups_) {
      const re2::StringPiece piece = found[static_cast<std::size_t>(group.number)];
      std::string_view text{piece.data(), piece.size()};
      if (group.is_time) result.time = text;
      // Text that runs to the end of the line goes on in the lines that were joined to it.
      if (!continuation.empty() && &group == &groups_.back() && text.end() == line.end() && !group.is_time &&
          (text.empty() || literal_of(text).empty())) {
        text = {text.begin(), record.end()};
        continuation = {};
      }
      group.is_text ? out.add_optional_string(group.key, text) : out.add_cell(group.key, text);
    }
    if (!continuation.empty()) out.add_string(R"(,"continuation":)", continuation);
    result.object = out.finish();
    return result;
  }

  bool starts_record(std::string_view line) const override {
    ObjectWriter out;
    return match(out.repaired(line), {});
  }

 private:
  struct Group {
    std::string key;
    int number = 0;
    bool is_time = false;
    bool is_text = false;
  };

  static bool is_time_group(const std::pair<std::string, int>& group) { return group.first == "time"; }

  RegexConverter(const functions::Re2Pattern& pattern, const ReadOptions& options)
      : Converter({.format = kRegex.name,
                   .is_timed = std::ranges::any_of(pattern.named_groups, is_time_group),
                   .has_continuations = true}),
        engine_(pattern.text, RE2::Quiet) {
    for (const auto& group : pattern.named_groups) {
      const auto& [name, number] = group;
      const std::string key = key_for(name);
      if (std::ranges::count(groups_, key, &Group::key) > 0) {
        throw UsageError{fmt::format("--regex: two groups are named {}", excerpt(name))};
      }
      groups_.push_back(
          {key, number, is_time_group(group), std::ranges::count(options.text_columns, name) > 0});
      has_underscore_ = has_underscore_ || name.starts_with('_');
    }
  }

  bool match(std::string_view line, std::span<re2::StringPiece> groups) const {
    return engine_.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, groups.data(),
                         static_cast<int>(groups.size()));
  }

  RE2 engine_;
  std::vector<Group> groups_;
  bool has_underscore_ = false;
};

}  // namespace

constinit const Format kRegex{.name = "regex", .make_converter = converter_of<RegexConverter>};

}  // namespace ep::formats

// Reads --config with toml++. This is the only file that includes it.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "connect/io/file.hpp"
#include "core/base/error.hpp"
#include "core/base/list.hpp"
#include "core/base/text.hpp"
#include "host/cli/options.hpp"

namespace ep::cli {
namespace {

struct Entry {
  std::string key;
  const toml::node* value;
};

// A table sorts its keys, but the order of options can matter.
std::vector<Entry> in_file_order(const toml::table& table) {
  std::vector<Entry> entries;
  for (const auto& [key, value] : table) entries.push_back({std::string{key.str()}, &value});
  std::stable_sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return a.value->source().begin < b.value->source().begin;
  });
  return entries;
}

class ConfigReader {
 public:
  ConfigReader(std::span<const DeclaredOption> options, std::string_view tool, const std::string& path)
      : options_(options), tool_(tool), path_(path) {}

  CommandLine read(const toml::table& file, ConfigPart part) {
    if (const toml::table* table = part == ConfigPart::kWhole ? &file : file[tool_].as_table())
      read_table(*table);
    return std::move(line_);
  }

 private:
  void read_table(const toml::table& table) {
    for (const Entry& entry : in_file_order(table)) {
      if (entry.key.starts_with("ep-") && entry.value->is_table()) {
        require_tool(entry);
        if (entry.key == tool_) read_table(*entry.value->as_table());
      } else if (entry.key == "arguments") {
        collect(*entry.value, "", line_.arguments);
      } else {
        read_option(find_option(entry), *entry.value);
      }
    }
  }

  void require_tool(const Entry& table) const {
    const std::vector<std::string_view> listed = split_list(EP_TOOLS);
    if (std::ranges::count(listed, table.key) > 0) return;
    const std::optional<std::string> meant =
        nearest(table.key, std::vector<std::string>{listed.begin(), listed.end()});
    fail(*table.value, fmt::format("there is no tool {}{}", excerpt(table.key),
                                   meant ? fmt::format("; did you mean {}?", *meant) : ""));
  }

  const DeclaredOption& find_option(const Entry& entry) const {
    std::string name = (entry.key.size() == 1 ? "-" : "--") + entry.key;
    std::replace(name.begin(), name.end(), '_', '-');
    for (const DeclaredOption& option : options_) {
      const std::vector<std::string> spellings = option.spellings();
      if (name != "--config" && std::count(spellings.begin(), spellings.end(), name) > 0) return option;
    }
    fail(*entry.value, unknown_option_message(options_, name));
  }

  void read_option(const DeclaredOption& option, const toml::node& value) {
    const std::size_t count = option.value_count();
    if (count == 0) {
      if (!value.is_boolean()) fail(value, fmt::format("{} must be true or false", option.name));
      if (value.as_boolean()->get()) line_.uses.push_back({&option});
      return;
    }
    std::vector<std::string> values;
    collect(value, "", values);
    if (values.size() % count != 0) fail(value, fmt::format("{} takes {}", option.name, option.value));
    for (auto first = values.begin(); first != values.end(); first += static_cast<std::ptrdiff_t>(count)) {
      line_.uses.push_back({&option, {first, first + static_cast<std::ptrdiff_t>(count)}});
    }
  }

  // An array gives its elements, and a table gives NAME=VALUE for each entry.
  void collect(const toml::node& value, const std::string& name, std::vector<std::string>& values) const {
    if (const toml::array* array = value.as_array()) {
      for (const toml::node& element : *array) collect(element, name, values);
    } else if (const toml::table* table = value.as_table()) {
      for (const Entry& entry : in_file_order(*table)) {
        collect(*entry.value, name.empty() ? entry.key : name + '.' + entry.key, values);
      }
    } else {
      values.push_back(name.empty() ? text_of(value) : name + '=' + text_of(value));
    }
  }

  std::string text_of(const toml::node& value) const {
    if (value.is_string()) return value.as_string()->get();
    if (value.is_boolean()) return value.as_boolean()->get() ? "true" : "false";
    if (value.is_integer()) return std::to_string(value.as_integer()->get());
    if (value.is_floating_point()) return fmt::format("{}", value.as_floating_point()->get());
    fail(value, "put a date or a time in quotes");
  }

  [[noreturn]] void fail(const toml::node& value, std::string_view problem) const {
    throw UsageError{fmt::format("{}, line {}: {}", printable(path_), value.source().begin.line, problem)};
  }

  std::span<const DeclaredOption> options_;
  std::string_view tool_;
  const std::string& path_;
  CommandLine line_;
};

}  // namespace

CommandLine parse_config(std::span<const DeclaredOption> options, std::string_view tool,
                         const std::string& path, ConfigPart part) {
  try {
    return ConfigReader{options, tool, path}.read(toml::parse(io::read_option_file("--config", path)), part);
  } catch (const toml::parse_error& error) {
    // Its description may quote the line, and so a password.
    const std::string_view problem = error.description();
    throw UsageError{fmt::format("{}, line {}: not valid TOML: {}", printable(path),
                                 error.source().begin.line,
                                 printable(problem.substr(0, problem.find(", saw"))))};
  }
}

}  // namespace ep::cli

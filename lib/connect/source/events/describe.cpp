#include "connect/source/events/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "connect/source/events/sample.hpp"
#include "connect/source/events/suggestion.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::source {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string render(const Table& table, std::string_view indent) {
  constexpr std::size_t kWidest = 48;
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(utf8::length(row[i]), kWidest));
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(2 + widths[i] - std::min(widths[i], utf8::length(row[i])), ' ');
    }
    text += fmt::format("{}{}\n", indent, trim(line));
  }
  return text;
}

void add_to_list(std::string& list, std::string_view item, std::string_view separator = ", ") {
  if (!list.empty()) list += separator;
  list += item;
}

std::string_view type_name(json::Kind kind) {
  const std::string_view name = json::describe(kind);
  return name.substr(name.rfind(' ') + 1);
}

class Report {
 public:
  Report(const Sample& sample, const EventOptions& options) : sample_(sample), options_(options) {}

  std::string text(const InputCommand& input) const;

 private:
  Table summary() const;
  Table properties() const;
  Table times() const;
  std::string disorder(const Disorder& times) const;

  const Sample& sample_;
  const EventOptions& options_;
};

std::string Report::text(const InputCommand& input) const {
  std::string text = render(summary(), "");
  if (sample_.profile.events() > 0) {
    text += "\nProperties\n" + render(properties(), "  ");
    const Table candidates = times();
    text += "\nCandidates for --time\n" + (candidates.empty() ? "  none\n" : render(candidates, "  "));
  }
  text += "\nTry\n";
  for (const std::string& command : suggest_commands(sample_, options_, input))
    text += fmt::format("  {}\n", command);
  return text;
}

Table Report::summary() const {
  Table table{{"Format", sample_.format}};
  const std::string& payloads = sample_.payload_format;
  if (!payloads.empty() && payloads != "json") table.push_back({"Payloads", payloads});
  table.push_back({"Events", fmt::format("{}{}", sample_.profile.events(),
                                         sample_.is_whole ? "" : " (only the first were read)")});
  if (sample_.tombstones > 0) table.push_back({"Tombstones", std::to_string(sample_.tombstones)});
  if (sample_.rejected > 0) {
    table.push_back({"Rejected", fmt::format("{}, such as {}", sample_.rejected, sample_.first_rejection)});
  }
  if (sample_.invalid_bytes > 0) {
    table.push_back({"Not UTF-8", count_of(sample_.invalid_bytes, "byte") + " (--encoding NAME)"});
  }
  if (!sample_.failure.empty()) table.push_back({"Problem", sample_.failure});
  if (!sample_.partitions.empty()) table.push_back({"Partitions", std::to_string(sample_.partitions.size())});
  if (sample_.key) table.push_back({"Key", *sample_.key + " (--key-as NAME)"});
  for (const auto& [name, example] : sample_.headers) {
    table.push_back(
        {"Header", fmt::format("{}: {} (--header-as {})", name, example, for_shell("NAME=" + name))});
  }
  return table;
}

Table Report::properties() const {
  Table table;
  for (const Profile::Property& property : sample_.profile.properties()) {
    std::string types;
    std::string examples;
    for (const json::Kind kind : property.kinds) add_to_list(types, type_name(kind), " or ");
    for (const std::string& example : property.examples) add_to_list(examples, example);
    if (property.events < sample_.profile.events()) {
      types += fmt::format(", in {}", count_of(property.events, "event"));
    }
    table.push_back({printable(property.path), types, examples});
  }
  if (sample_.profile.is_partial()) table.push_back({"and more"});
  return table;
}

Table Report::times() const {
  Table table;
  const auto add = [&](const std::string& name, const Disorder& times) {
    if (times.count == 0) return;
    table.push_back({name, fmt::format("{} to {}; {}", calendar::format_rfc3339(times.oldest),
                                       calendar::format_rfc3339(times.newest), disorder(times))});
  };
  add(options_.time ? "(as given)" : "(as saved)", sample_.event_times);
  add("(Kafka timestamp)", sample_.timestamps);
  const auto add_candidate = [&](const std::string& name, const TimeCandidate& candidate) {
    add(name, candidate.disorder());
    if (!candidate.problem().empty()) table.push_back({name, candidate.problem()});
    if (candidate.guessed_year()) table.push_back({name, "has no year; correct --year if it is another"});
  };
  add_candidate("(of the format)", sample_.format_times);
  if (sample_.line_time) add_candidate("(in the line)", sample_.line_time->times);
  if (sample_.split_time) add_candidate(printable(sample_.split_time->expression), sample_.split_times);
  for (const Profile::Property& property : sample_.profile.properties()) {
    const bool is_of_format = property.path == "time" && sample_.format_times.count() > 0;
    if (property.time && !is_of_format) add_candidate(printable(property.path), *property.time);
  }
  return table;
}

std::string Report::disorder(const Disorder& times) const {
  if (times.out_of_order == 0) return "in order";
  std::string text =
      fmt::format("{} out of order, by up to {}", times.out_of_order, format_duration(times.worst));
  if (times.worst_in_split == times.worst) return text;
  return fmt::format("{} ({} within a {})", text, format_duration(times.worst_in_split),
                     sample_.partitions.empty() ? "file" : "partition");
}

}  // namespace

std::string describe(Feed& feed, EventMaker& maker, const InputCommand& input) {
  const Sample sample = take_sample(feed, maker);
  return Report{sample, maker.options()}.text(input);
}

}  // namespace ep::source

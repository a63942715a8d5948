#include "connect/source/events/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "connect/source/events/sample.hpp"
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

std::string for_shell(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view{"_-./:,=@+"}.find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : printable(word)) quoted += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return quoted + "'";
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
  bool wants_text() const { return sample_.rejected_text > sample_.profile.events(); }
  const Profile::Property* best_time() const;
  Duration worst_disorder() const;
  std::string suggestion(const InputCommand& input) const;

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
  return fmt::format("{}\nTry\n  {}\n", text, suggestion(input));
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
  for (const Profile::Property& property : sample_.profile.properties()) {
    add(printable(property.path), property.disorder);
    if (!property.time_problem.empty()) table.push_back({printable(property.path), property.time_problem});
  }
  return table;
}

std::string Report::disorder(const Disorder& times) const {
  if (times.out_of_order == 0) return "in order";
  std::string text =
      fmt::format("{} out of order, by up to {}", times.out_of_order, format_duration(times.worst));
  if (times.worst_in_lane == times.worst) return text;
  return fmt::format("{} ({} within a {})", text, format_duration(times.worst_in_lane),
                     sample_.partitions.empty() ? "file" : "partition");
}

// The time that most events have, and of those the first. Null if they have none, or have their time already.
const Profile::Property* Report::best_time() const {
  if (options_.time || sample_.event_times.count > 0 || wants_text()) return nullptr;
  const Profile::Property* best = nullptr;
  for (const Profile::Property& property : sample_.profile.properties()) {
    if (property.disorder.count > (best == nullptr ? 0 : best->disorder.count)) best = &property;
  }
  return best;
}

// Of the times that the suggested command would go by.
Duration Report::worst_disorder() const {
  if (const Profile::Property* best = best_time()) return best->disorder.worst;
  return sample_.event_times.count > 0 ? sample_.event_times.worst : sample_.timestamps.worst;
}

std::string Report::suggestion(const InputCommand& input) const {
  std::string command = "ep-source";
  for (const std::string& argument : input.arguments) add_to_list(command, for_shell(argument), " ");
  if (wants_text() || !input.format.empty()) command += " --format " + (wants_text() ? "text" : input.format);
  if (options_.time) command += " --time " + for_shell(*options_.time);
  if (const Profile::Property* best = best_time()) command += " --time " + for_shell(best->path);
  if (input.is_endless && worst_disorder() > kLiveLateness) {
    command += " --lateness " + format_duration(worst_disorder());
  }
  if (!options_.time_format.empty()) command += " --time-format " + for_shell(options_.time_format);
  if (options_.year) command += fmt::format(" --year {}", *options_.year);
  if (const std::string zone = options_.language.zone.name(); zone != "UTC") {
    command += " --zone " + for_shell(zone);
  }
  return sample_.key ? command + " --key-as kafka_key" : command;
}

}  // namespace

std::string describe(Feed& feed, EventMaker& maker, const InputCommand& input) {
  const Sample sample = take_sample(feed, maker);
  return Report{sample, maker.options()}.text(input);
}

}  // namespace ep::source

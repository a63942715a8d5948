#include "connect/source/events/suggestion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::source {
namespace {

// Where the suggested command finds its events and their time.
struct TimeChoice {
  std::string each;
  std::string expression;  // Empty if it takes no --time.
  const TimeCandidate* times = nullptr;
  std::string example;
};

// The path of the last array on the way to a property, which is empty if there is none, and the path from
// there.
std::pair<json::Path, json::Path> split_at_array(const json::Path& path) {
  const auto rest = std::find_if(path.rbegin(), path.rend(), [](const json::Step& step) {
                      return step.kind == json::Step::Kind::kEveryElement;
                    }).base();
  return {{path.begin(), rest == path.begin() ? rest : rest - 1}, {rest, path.end()}};
}

// The time that most events, or most elements of an array, have. Of those that tie it is the first.
TimeChoice commonest_time(const Profile& profile, bool in_elements) {
  TimeChoice best;
  std::pair<bool, std::uint64_t> best_rank;
  for (const Profile::Property& property : profile.properties()) {
    if (!property.time || property.time->count() == 0) continue;
    const std::pair rank{!property.is_last_resort, property.time->count()};
    const auto [array, rest] = split_at_array(property.steps);
    if (rank <= best_rank || array.empty() == in_elements) continue;
    best = {json::to_string(array), json::to_string(rest), &*property.time, property.examples.front()};
    best_rank = rank;
  }
  return best;
}

// The first array of objects, which in a file of one record probably holds the events.
std::string first_array_of_objects(const Profile& profile) {
  for (const Profile::Property& property : profile.properties()) {
    const auto array = std::ranges::find(property.steps, json::Step::Kind::kEveryElement, &json::Step::kind);
    if (property.steps.end() - array > 1 && array[1].kind == json::Step::Kind::kMember) {
      return json::to_string({property.steps.begin(), array});
    }
  }
  return {};
}

TimeChoice choose_time(const Sample& sample, const EventOptions& options) {
  if (options.time) return {.expression = *options.time};
  if (sample.event_times.count > 0) return {};
  if (sample.format_times.count() > 0) return {.times = &sample.format_times};
  if (sample.line_time)
    return {.expression = sample.line_time->expression, .times = &sample.line_time->times};
  TimeChoice outer = commonest_time(sample.profile, false);
  if (sample.split_time &&
      (outer.times == nullptr || std::ranges::count(sample.split_time->paths, outer.expression) > 0)) {
    return {.expression = sample.split_time->expression, .times = &sample.split_times};
  }
  if (sample.is_table && options.time_format.empty() && may_be_spreadsheet_date(outer.example)) {
    outer.expression = from_spreadsheet_date(outer.expression);
  }
  if (options.each) return outer;
  const bool is_one_record = sample.profile.events() == 1 && sample.timestamps.count == 0;
  TimeChoice inner = commonest_time(sample.profile, true);
  if (inner.times != nullptr && (outer.times == nullptr || (is_one_record && inner.times->count() > 1)))
    return inner;
  if (is_one_record && outer.times == nullptr) outer.each = first_array_of_objects(sample.profile);
  return outer;
}

}  // namespace

std::string for_shell(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view{"_-./:,=@+"}.find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  // Only $'...' turns the escapes of printable() back into what they stand for.
  const bool has_escapes = printable(word) != word;
  std::string quoted;
  for (const char c : word) {
    if (has_escapes && (c == '\'' || c == '\\')) quoted += '\\';
    quoted += c == '\'' && !has_escapes ? R"('\'')" : std::string{c};
  }
  return fmt::format("{}'{}'", has_escapes ? "$" : "", printable(quoted));
}

std::vector<std::string> suggest_commands(const Sample& sample, const EventOptions& options,
                                          const InputCommand& input) {
  std::string command = "ep-source";
  const auto add = [&command](const std::vector<std::string>& words) {
    for (const std::string& word : words) command += " " + for_shell(word);
  };
  add(input.arguments);
  const bool wants_text = sample.rejected_text > sample.profile.events();
  if (wants_text || !input.format.empty()) {
    add({"--format", wants_text ? "text" : input.format});
  } else if (options.reading.format.empty() && sample.format_arguments.size() == 1) {
    add(*sample.format_arguments.begin());
  }

  const TimeChoice time = wants_text && !options.time ? TimeChoice{} : choose_time(sample, options);
  if (!time.each.empty()) add({"--each", time.each});
  if (!time.expression.empty()) add({"--time", time.expression});
  const Disorder& otherwise = sample.event_times.count > 0 ? sample.event_times : sample.timestamps;
  const Duration disorder = (time.times != nullptr ? time.times->disorder() : otherwise).worst;
  if (input.is_endless && disorder > kLiveLateness) add({"--lateness", format_duration(disorder)});
  if (!options.time_format.empty()) add({"--time-format", options.time_format});
  if (const auto year = options.year || time.times == nullptr ? options.year : time.times->guessed_year()) {
    add({"--year", std::to_string(*year)});
  }
  if (const std::string zone = options.language.zone.name(); zone != "UTC") add({"--zone", zone});
  if (sample.key) add({"--key-as", "kafka_key"});

  const auto formats =
      time.times != nullptr ? time.times->date_formats() : std::vector<calendar::DatePattern>{};
  if (formats.size() == 1) add({"--time-format", formats.front().text});
  if (formats.size() < 2) return {command};
  std::vector<std::string> commands;
  commands.reserve(formats.size());
  for (const auto& [first_field, text] : formats) {
    commands.push_back(
        fmt::format("{} --time-format {}  # If the {} is first.", command, for_shell(text), first_field));
  }
  return commands;
}

}  // namespace ep::source

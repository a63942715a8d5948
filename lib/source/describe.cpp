#include "source/describe.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/clock.hpp"
#include "io/signals.hpp"
#include "source/profile.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMostMessages = 100'000;
constexpr std::size_t kMostHeaders = 50;
// An input that may never end is described by what it has given by then.
constexpr Duration kLongestWait = 10s;
constexpr Duration kLongestSilence = 2s;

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

class Sample final : public FeedListener {
 public:
  Sample(Feed& feed, EventMaker& maker)
      : feed_(feed), maker_(maker), profile_(time_settings(maker.options())) {}

  void read();
  std::string report(std::span<const std::string> arguments) const;

  Lane add_lane() override { return lanes_++; }
  void set_caught_up(Lane /*lane*/, bool /*caught_up*/) override {}
  void finish_lane(Lane /*lane*/) override {}
  void warn(std::string_view /*message*/) override {}

 private:
  bool wait(ProcessingTime deadline) const;
  void add(const formats::Message& message);
  void add_kafka_parts(const formats::Message& message);
  Table summary() const;
  Table properties() const;
  Table times() const;
  std::string disorder(const Disorder& times) const;
  std::string suggestion(std::span<const std::string> arguments) const;

  Feed& feed_;
  EventMaker& maker_;
  Profile profile_;
  Lane lanes_ = 0;
  bool is_whole_ = false;
  std::uint64_t messages_ = 0;
  std::uint64_t tombstones_ = 0;
  std::uint64_t rejected_ = 0;
  std::string first_rejection_;
  std::string failure_;

  std::set<std::string> partitions_;
  std::optional<std::string> key_;
  std::map<std::string, std::string> headers_;
  Disorder timestamps_;
  Disorder event_times_;  // By --time, or as a saved stream has them.
};

void Sample::read() {
  maker_.begin({}, [](std::string_view) {});
  feed_.open(*this, nullptr);
  formats::Message message;
  Lane lane = 0;
  const ProcessingTime deadline = io::now() + kLongestWait;
  ProcessingTime silent_until = deadline;
  std::uint64_t before_silence = 0;
  try {
    while (messages_ < kMostMessages && !is_whole_ && !io::stop_requested()) {
      const Feed::Result result = feed_.next(message, lane);
      is_whole_ = result == Feed::Result::kFinished;
      if (result == Feed::Result::kMessage) {
        if (message.control == nullptr) add(message);
      } else if (!is_whole_) {
        if (std::exchange(before_silence, messages_) != messages_) silent_until = io::now() + kLongestSilence;
        if (!wait(std::min(deadline, silent_until))) return;
      }
    }
  } catch (const Failure& failure) {
    if (messages_ == 0) throw;
    failure_ = failure.what();
  }
}

// Returns false once `deadline` has come.
bool Sample::wait(ProcessingTime deadline) const {
  constexpr int kMilliseconds = 20;
  std::vector<pollfd> requests;
  for (const int descriptor : feed_.descriptors()) requests.push_back({.fd = descriptor, .events = POLLIN});
  ::poll(requests.data(), requests.size(), kMilliseconds);
  return io::now() < deadline;
}

void Sample::add(const formats::Message& message) {
  ++messages_;
  const std::string lane = message.partition ? fmt::format("{} {}", message.topic, *message.partition)
                                             : std::string{message.input};
  if (message.partition) partitions_.insert(lane);
  if (message.timestamp) timestamps_.add(*message.timestamp, lane);
  if (!message.payload && message.problem.empty()) ++tombstones_;
  try {
    add_kafka_parts(message);
    const Event* event = maker_.make(message);
    if (event == nullptr) return;
    profile_.add(event->object, lane);
    if (event->time) event_times_.add(*event->time, lane);
  } catch (const RecordError& error) {
    if (rejected_++ > 0) return;
    first_rejection_ =
        message.line > 0 ? fmt::format("line {}: {}", message.line, error.what()) : error.what();
  }
}

void Sample::add_kafka_parts(const formats::Message& message) {
  const auto show = [](std::string_view bytes) { return fmt::format("\"{}\"", excerpt(bytes, 40)); };
  if (message.key && !key_) {
    key_ = show(maker_.decoder().decode_key(*message.key, last_header(message, avro::kKeySchemaHeader)));
  }
  for (const formats::Header& header : message.headers) {
    if (headers_.size() < kMostHeaders) {
      headers_.emplace(excerpt(header.name), header.value ? show(*header.value) : "null");
    }
  }
}

std::string Sample::report(std::span<const std::string> arguments) const {
  std::string text = render(summary(), "");
  if (profile_.events() > 0) {
    text += "\nProperties\n" + render(properties(), "  ");
    const Table candidates = times();
    text += "\nCandidates for --time\n" + (candidates.empty() ? "  none\n" : render(candidates, "  "));
  }
  return fmt::format("{}\nTry\n  {}\n", text, suggestion(arguments));
}

Table Sample::summary() const {
  Table table{{"Format", feed_.description()}};
  const std::string_view payloads = maker_.decoder().format_name();
  if (!payloads.empty() && payloads != "json") table.push_back({"Payloads", std::string{payloads}});
  table.push_back(
      {"Events", fmt::format("{}{}", profile_.events(), is_whole_ ? "" : " (only the first were read)")});
  if (tombstones_ > 0) table.push_back({"Tombstones", std::to_string(tombstones_)});
  if (rejected_ > 0) {
    table.push_back({"Rejected", fmt::format("{}, such as {}", rejected_, first_rejection_)});
  }
  if (!failure_.empty()) table.push_back({"Problem", failure_});
  if (!partitions_.empty()) table.push_back({"Partitions", std::to_string(partitions_.size())});
  if (key_) table.push_back({"Key", *key_ + " (--key-as NAME)"});
  for (const auto& [name, example] : headers_) {
    table.push_back(
        {"Header", fmt::format("{}: {} (--header-as {})", name, example, for_shell("NAME=" + name))});
  }
  return table;
}

Table Sample::properties() const {
  Table table;
  for (const Profile::Property& property : profile_.properties()) {
    std::string types;
    std::string examples;
    for (const json::Kind kind : property.kinds) add_to_list(types, type_name(kind), " or ");
    for (const std::string& example : property.examples) add_to_list(examples, example);
    if (property.events < profile_.events()) {
      types += fmt::format(", in {}", count_of(property.events, "event"));
    }
    table.push_back({printable(property.path), types, examples});
  }
  if (profile_.is_partial()) table.push_back({"and more"});
  return table;
}

Table Sample::times() const {
  Table table;
  const auto add = [&](const std::string& name, const Disorder& times) {
    if (times.count == 0) return;
    table.push_back({name, fmt::format("{} to {}; {}", calendar::format_rfc3339(times.oldest),
                                       calendar::format_rfc3339(times.newest), disorder(times))});
  };
  add(maker_.options().time ? "(as given)" : "(as saved)", event_times_);
  add("(Kafka timestamp)", timestamps_);
  for (const Profile::Property& property : profile_.properties()) {
    add(printable(property.path), property.disorder);
    if (!property.time_problem.empty()) table.push_back({printable(property.path), property.time_problem});
  }
  return table;
}

std::string Sample::disorder(const Disorder& times) const {
  if (times.out_of_order == 0) return "in order";
  std::string text =
      fmt::format("{} out of order, by up to {}", times.out_of_order, format_duration(times.worst));
  if (times.worst_in_lane == times.worst) return text;
  return fmt::format("{} ({} within a {})", text, format_duration(times.worst_in_lane),
                     partitions_.empty() ? "file" : "partition");
}

std::string Sample::suggestion(std::span<const std::string> arguments) const {
  std::string command = "ep-source";
  for (const std::string& argument : arguments) add_to_list(command, for_shell(argument), " ");
  // The time that most events have, and of those the first.
  const Profile::Property* best = nullptr;
  for (const Profile::Property& property : profile_.properties()) {
    if (property.disorder.count > (best == nullptr ? 0 : best->disorder.count)) best = &property;
  }
  const EventOptions& options = maker_.options();
  if (options.time || (best != nullptr && event_times_.count == 0)) {
    command += " --time " + for_shell(options.time ? *options.time : best->path);
  }
  if (!options.time_format.empty()) command += " --time-format " + for_shell(options.time_format);
  if (options.year) command += fmt::format(" --year {}", *options.year);
  if (const std::string zone = options.language.zone.name(); zone != "UTC") {
    command += " --zone " + for_shell(zone);
  }
  return key_ ? command + " --key-as kafka_key" : command;
}

}  // namespace

std::string describe(Feed& feed, EventMaker& maker, std::span<const std::string> arguments) {
  Sample sample{feed, maker};
  sample.read();
  return sample.report(arguments);
}

}  // namespace ep::source

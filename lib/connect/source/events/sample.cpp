#include "connect/source/events/sample.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "connect/formats/detect.hpp"
#include "connect/formats/registry.hpp"
#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::source {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMostMessages = 100'000;
constexpr std::size_t kLongestLine = 2000;
constexpr std::size_t kMostHeaders = 50;
// An input that may never end is described by what it has given by then.
constexpr Duration kLongestWait = 10s;
constexpr Duration kLongestSilence = 2s;

// Neither binary, nor an attempt at a JSON object.
bool is_plain_text(const formats::Message& message) {
  if (!message.payload || !message.problem.empty() || message.decoded || message.converter != nullptr)
    return false;
  const std::string_view text = trim(*message.payload);
  return !text.starts_with('{') && !formats::is_binary(text) && utf8::is_valid(text);
}

class Sampler final : public FeedListener {
 public:
  Sampler(Feed& feed, EventMaker& maker)
      : feed_(feed), maker_(maker), sample_(time_settings(maker.options())) {}

  // Call it once.
  Sample read();

  void warn(std::string_view /*message*/) override {}

 private:
  bool wait(ProcessingTime deadline) const;
  void add(const formats::Message& message);
  void add_event(const formats::Message& message, bool is_first, const std::string& split);
  void add_split_time(std::string_view object, const std::string& split);
  void add_kafka_parts(const formats::Message& message);

  Feed& feed_;
  EventMaker& maker_;
  Sample sample_;
  std::vector<SampledLine> lines_;
  calendar::EventTimeReader reader_{time_settings(maker_.options())};
  std::optional<std::shared_ptr<const formats::Converter>> last_converter_;
};

Sample Sampler::read() {
  maker_.begin({}, [](std::string_view) {});
  feed_.measure();
  feed_.open(*this, nullptr);
  formats::Message message;
  SplitId split = 0;
  const ProcessingTime deadline = io::now() + kLongestWait;
  ProcessingTime silent_until = deadline;
  std::uint64_t before_silence = 0;
  try {
    while (sample_.messages < kMostMessages && !sample_.is_whole && !io::stop_requested()) {
      const Feed::Result result = feed_.next(message, split);
      sample_.is_whole = result == Feed::Result::kFinished;
      if (result == Feed::Result::kMessage) {
        if (message.control == nullptr) add(message);
      } else if (!sample_.is_whole) {
        if (std::exchange(before_silence, sample_.messages) != sample_.messages) {
          silent_until = io::now() + kLongestSilence;
        }
        if (!wait(std::min(deadline, silent_until))) break;
      }
    }
  } catch (const Failure& failure) {
    if (sample_.messages == 0) throw;
    sample_.failure = failure.what();
  }
  sample_.line_time = find_line_time(lines_, time_settings(maker_.options()));
  sample_.format = feed_.description();
  sample_.payload_format = maker_.decoder().format_name();
  sample_.invalid_bytes = maker_.invalid_bytes();
  return std::move(sample_);
}

// Returns false once `deadline` has come.
bool Sampler::wait(ProcessingTime deadline) const {
  constexpr int kPollMillis = 20;
  std::vector<pollfd> requests;
  for (const int descriptor : feed_.descriptors()) requests.push_back({.fd = descriptor, .events = POLLIN});
  ::poll(requests.data(), requests.size(), kPollMillis);
  return io::now() < deadline;
}

void Sampler::add(const formats::Message& message) {
  ++sample_.messages;
  const std::string split = message.partition ? fmt::format("{} {}", message.topic, *message.partition)
                                              : std::string{message.input};
  if (message.partition) sample_.partitions.insert(split);
  if (message.timestamp) sample_.timestamps.add(*message.timestamp, split);
  if (!message.payload && message.problem.empty()) ++sample_.tombstones;
  const formats::Converter* converter = message.converter;
  if (message.problem.empty() && (!last_converter_ || last_converter_->get() != converter)) {
    last_converter_ = converter != nullptr ? converter->shared_from_this() : nullptr;
    sample_.is_table = converter != nullptr && converter->traits().is_table;
    sample_.format_arguments.insert(converter != nullptr ? converter->arguments()
                                                         : std::vector<std::string>{});
  }
  add_event(message, true, split);
  while (maker_.has_more()) add_event(message, false, split);
}

void Sampler::add_event(const formats::Message& message, bool is_first, const std::string& split) {
  try {
    if (is_first) add_kafka_parts(message);
    const Event* event = is_first ? maker_.make(message) : maker_.make_next(message);
    if (event == nullptr) return;
    sample_.profile.add(event->object, split);
    if (event->time) sample_.event_times.add(*event->time, split);
    if (!maker_.format_time().empty()) sample_.format_times.add(maker_.format_time(), split);
    if (sample_.profile.events() == 1 || sample_.split_time) add_split_time(event->object, split);
    if (message.converter != nullptr && message.converter->traits().format == formats::kTextLines.name) {
      lines_.push_back({std::string{message.original.substr(0, kLongestLine)}, split});
    }
  } catch (const RecordError& error) {
    sample_.rejected += message.records;
    if (maker_.options().reading.format != formats::kTextLines.name && is_plain_text(message))
      ++sample_.rejected_text;
    if (!sample_.first_rejection.empty()) return;
    sample_.first_rejection =
        message.line > 0 ? fmt::format("line {}: {}", message.line, error.what()) : error.what();
  }
}

void Sampler::add_split_time(std::string_view object, const std::string& split) {
  const std::optional<SplitTime> time = find_split_time(object, reader_);
  if (!sample_.split_time || (time && time->clock_digits > sample_.split_time->clock_digits)) {
    sample_.split_time = time;
    sample_.split_times = TimeCandidate{time_settings(maker_.options())};
  }
  if (time && time->expression == sample_.split_time->expression) sample_.split_times.add(time->text, split);
}

void Sampler::add_kafka_parts(const formats::Message& message) {
  const auto show = [](std::string_view bytes) { return fmt::format("\"{}\"", excerpt(bytes, 40)); };
  if (message.key && !sample_.key) sample_.key = show(decode_key(maker_.decoder(), message));
  for (const formats::Header& header : message.headers) {
    if (sample_.headers.size() < kMostHeaders) {
      sample_.headers.emplace(excerpt(header.name), header.value ? show(*header.value) : "null");
    }
  }
}

}  // namespace

Sample take_sample(Feed& feed, EventMaker& maker) { return Sampler{feed, maker}.read(); }

}  // namespace ep::source

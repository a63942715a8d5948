#include "connect/formats/json/json_reader.hpp"

#include <fmt/format.h>

#include "connect/formats/json/non_finite.hpp"
#include "core/base/error.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::formats {
namespace {

using json::Kind;

// The levels that a dump may add around a payload.
constexpr std::size_t kWrapperDepth = 4;

constexpr std::string_view kStartOpening = R"({"_ep":{"control":"start")";
constexpr std::string_view kCutAndRestarted = "the saved stream is cut off, and another starts";

bool is_start_record(std::string_view object) {
  json::Walk members{object};
  json::Member member;
  return members.next(member) && member.is_named("_ep") &&
         json::find_member(member.value, "control") == R"("start")" &&
         !json::find_member(member.value, "version").empty() && !members.next(member);
}

}  // namespace

JsonReader::JsonReader(Input& input, const ReadOptions& options, std::string_view format)
    : input_(input),
      limits_(options.limits),
      framer_(input, options),
      dump_(dump_format_named(format)),
      dump_is_certain_(dump_ != nullptr) {
  if (!format.empty()) content_ = dump_is_certain_ ? Content::kDump : Content::kEvents;
}

[[gnu::flatten]] Status JsonReader::next(Message& message) {
  if (content_ != Content::kEvents) return next_wrapped(message);
  for (;;) {
    const Status status = framer_.next(record_);
    if (status != Status::kReady) return status;
    if (is_chatter(record_.text)) continue;
    present(message);
    return status;
  }
}

// The record as a message in itself.
void JsonReader::present(Message& message) const {
  message.payload = message.original = record_.text;
  message.decoded = true;
  message.one_line = record_.one_line;
  message.problem = record_.problem;
  message.line = record_.line;
}

[[gnu::noinline]] Status JsonReader::next_wrapped(Message& message) {
  for (;;) {
    if (batch_.empty() || batch_taken_ >= batch_.size()) {
      if (!batch_.empty()) batch_taken_ = 0;
      batch_.clear();
      before_batch_ = framer_.position();
      const Status status = framer_.next(record_);
      if (status == Status::kEnd && content_ == Content::kStream && !stream_has_ended_) {
        throw Failure{fmt::format("{} is cut off: the saved stream has no end record", input_.name())};
      }
      if (status != Status::kReady) return status;
      if (is_chatter(record_.text)) continue;
    }
    message = {.input = message.input};
    present(message);
    try {
      if (message.problem.empty() && !unwrap(message)) continue;
    } catch (const RecordError& error) {
      message.problem = problem_ = error.what();
    }
    // After a torn line, the next `start` is no record of its own.
    if (content_ == Content::kStream && !message.problem.empty() &&
        record_.text.find(kStartOpening) != std::string_view::npos) {
      refuse_second_stream(kCutAndRestarted);
    }
    return Status::kReady;
  }
}

// Returns false if the record holds no message.
bool JsonReader::unwrap(Message& message) {
  if (is_dump_of_single_messages() &&
      decoder_.decode_if_valid(*dump_, record_.text, limits_.max_depth + kWrapperDepth, message))
    return true;
  if (batch_.empty()) {
    validate();
    const bool has_started = content_ == Content::kStream;
    if (!has_started && !dump_is_certain_ && content_ != Content::kEvents) recognise();
    if (content_ == Content::kStream) read_stream_record(message, has_started);
    if (content_ != Content::kDump) return true;
    if (!dump_->batch.empty()) {
      open_batch();
      if (batch_taken_ >= batch_.size()) return false;
    }
  }
  if (!batch_.empty()) message.original = batch_[batch_taken_++];
  decoder_.decode(*dump_, message.original, message);
  dump_is_certain_ = dump_is_certain_ || message.payload.has_value();
  return true;
}

void JsonReader::validate() {
  std::string_view text = record_.text;
  // kcat writes binary keys and payloads as they are.
  if (content_ != Content::kStream && !utf8::is_valid(text)) {
    scratch_.clear();
    for (const char c : text) scratch_.push_back(static_cast<unsigned char>(c) < 0x80 ? c : '?');
    text = scratch_.view();
  }
  if (!json::validate(text, limits_.max_depth + kWrapperDepth)) return;
  // No dump has NaN or Infinity. The event maker puts them in quotes.
  if (Buffer quoted; content_ == Content::kUnknown && quote_non_finite_numbers(text, quoted) &&
                     !json::validate(quoted.view(), limits_.max_depth)) {
    content_ = Content::kEvents;
    return;
  }
  throw RecordError{json::validate(text, limits_.max_depth)->message()};
}

void JsonReader::recognise() {
  if (json::kind_of(record_.text) != Kind::kObject) return;
  if (const DumpFormat* format = recognise_dump(record_.text, framer_.in_array())) {
    dump_ = format;
    content_ = Content::kDump;
  } else if (content_ == Content::kUnknown) {
    content_ = is_start_record(record_.text) ? Content::kStream : Content::kEvents;
  }
}

void JsonReader::open_batch() {
  const std::string_view partitions = json::find_member(record_.text, dump_->batch);
  if (json::kind_of(partitions) != Kind::kObject) {
    throw RecordError{fmt::format("the record is not a batch of {}", dump_->name)};
  }
  for (const json::Member& partition : json::Members{partitions}) {
    if (json::kind_of(partition.value) != Kind::kArray) {
      batch_.push_back(partition.value);
      continue;
    }
    for (const std::string_view element : json::Elements{partition.value}) batch_.push_back(element);
  }
}

void JsonReader::read_stream_record(Message& message, bool has_started) {
  if (stream_has_ended_) refuse_second_stream("records follow the end of the saved stream");
  scratch_.clear();
  if (record_.one_line) {
    scratch_.append(record_.text);
  } else {
    json::append_compact(scratch_, record_.text);
  }
  if (parser_.parse({scratch_.data(), scratch_.size()}) == RecordParser::Result::kControl) {
    message.control = &parser_.control();
    if (has_started && message.control->kind == Control::Kind::kStart) {
      refuse_second_stream(kCutAndRestarted);
    }
    stream_has_ended_ = message.control->kind == Control::Kind::kEnd;
  } else {
    message.event = &parser_.event();
    message.payload = message.event->object;
  }
}

// Read as one, the second stream's watermarks would fire what the first left undecided.
void JsonReader::refuse_second_stream(std::string_view problem) const {
  throw Failure{fmt::format("{}, line {}: {}; give each stream a file of its own", input_.name(),
                            record_.line, problem)};
}

std::string_view JsonReader::format() const {
  if (dump_ != nullptr) return dump_->name;
  if (content_ == Content::kStream) return "saved ep stream";
  return framer_.position().by_line ? "JSON Lines" : "JSON";
}

void JsonReader::save(StateWriter& out) const {
  const bool in_batch = batch_taken_ < batch_.size();
  (in_batch ? before_batch_ : framer_.position()).save(out);
  out.number(in_batch || batch_.empty() ? batch_taken_ : 0);
  out.number(static_cast<std::uint64_t>(content_));
  out.text(dump_ == nullptr ? "" : dump_->name);
  out.flag(dump_is_certain_);
  out.flag(stream_has_ended_);
}

void JsonReader::restore(StateReader& in) {
  JsonFramer::Position position;
  position.restore(in);
  batch_taken_ = in.number();
  content_ = static_cast<Content>(in.index(static_cast<std::size_t>(Content::kStream) + 1));
  dump_ = dump_format_named(in.text());
  if (is_dump() != (content_ == Content::kDump)) StateReader::fail();
  dump_is_certain_ = in.flag() && is_dump();
  stream_has_ended_ = in.flag();
  framer_.resume(position);
}

}  // namespace ep::formats

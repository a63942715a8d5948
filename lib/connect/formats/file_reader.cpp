#include "connect/formats/file_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "connect/formats/detect.hpp"
#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/logs/json_lines.hpp"
#include "connect/formats/logs/log_reader.hpp"
#include "core/base/error.hpp"

namespace ep::formats {
namespace {

// Fewer may be the start of a binary key.
constexpr std::size_t kLeastHoleSize = 16;

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    const std::size_t size = bytes_.copy(into.data(), into.size());
    bytes_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view bytes_;
};

// A log that was truncated under its writer starts with a hole of NUL bytes. The last few stay, so that a
// hole which is read in pieces is still known for one.
void skip_hole(Input& input, Status status) {
  const std::string_view bytes = input.bytes();
  const std::size_t nuls = std::min(bytes.find_first_not_of('\0'), bytes.size());
  if (nuls >= kLeastHoleSize)
    input.consume(nuls < bytes.size() || status == Status::kEnd ? nuls : nuls - kLeastHoleSize);
}

// kafka-console-consumer writes a key before the rest of its line, and a key may be JSON.
bool awaits_rest_of_line(Input& input) {
  LineCursor lines{input.bytes()};
  while (is_chatter(lines.rest())) lines.take_until('\n');
  if (lines.rest().empty() || lines.rest().find('\n') != std::string_view::npos) return false;
  // The wait never starts anew, because some programs end no line.
  return !input.stall_timer().has_expired(UINT64_MAX);
}

}  // namespace

// On a live input, a program's start-up messages may have been taken for a log before its JSON came.
Status FileReader::read_unsettled(Message& message) {
  const Status status = reader_ ? reader_->next(message) : detect_and_read(message);
  if (!reader_) return status;
  is_settled_ = is_settled_ || input_.offset() > kMostHeadBytes;
  if (is_settled_ || status != Status::kReady || !message.original.starts_with("{\"") ||
      json::validate(message.original)) {
    return status;
  }
  skipped_lines_ = rejected_lines_ = message.line;
  choose(kJson);
  message.converter = nullptr;
  message.decoded = true;
  return status;
}

Status FileReader::detect_and_read(Message& message) {
  const Format* format = format_named(options_.format);
  if (format != nullptr && format->make_converter != nullptr)
    format = nullptr;  // It may be that of a dump's payloads.
  while (format == nullptr) {
    const Status status = input_.bytes().size() < kMostHeadBytes ? input_.fill() : Status::kReady;
    skip_hole(input_, status);
    if (status == Status::kWait && awaits_rest_of_line(input_)) return status;
    format = detect({input_, status});
    if (skipped_lines_ > rejected_lines_ && (format != nullptr || status == Status::kWait)) {
      reject_skipped_text(message);
      return Status::kReady;
    }
    if (format == nullptr && status == Status::kWait) return status;
  }
  message = {.input = message.input};
  choose(*format);
  settle_if_json_is_stray();
  return reader_->next(message);
}

// Returns null if it must see more.
const Format* FileReader::detect(const Head& head) {
  if (const Format* named = format_named(options_.format)) return dump_or(named, head);
  const Format* format = skipped_lines_ == 0 ? detect_format(head, options_) : detect_records(head, false);
  if (format != nullptr) return format;
  const bool has_lines = !head.whole_lines().empty();
  if (skipped_lines_ == 0 && (head.is_complete || (options_.may_guess && head.is_paused && has_lines))) {
    const Format* guess = guess_format(head, options_);
    if (guess != nullptr && options_.may_guess) return guess;
    advice_ = fmt::format("{} seems to be {}", input_.name(), advice_for(head));
    if (guess == nullptr || !has_lines) {
      input_.throw_if_failed();
      throw Failure{advice_};
    }
  }
  // So many rows of a table are no start-up text, and nothing is gained by waiting.
  constexpr std::ptrdiff_t kFewestRows = 5;
  if (skipped_lines_ == 0 && head.is_paused && std::ranges::count(head.text, '\n') >= kFewestRows &&
      guess_format(head, options_) == &kCsv) {
    throw Failure{fmt::format("{} seems to be {}", input_.name(), advice_for(head))};
  }
  if (head.has_ended) {
    input_.throw_if_failed();
    throw Failure{advice_};
  }
  if (head.is_complete) skip_unknown_text(head);
  return nullptr;
}

// The lines of a dump are the payloads of its messages.
const Format* FileReader::dump_or(const Format* format, const Head& head) const {
  if (!head.is_complete && (!head.is_paused || head.whole_lines().empty())) return nullptr;
  const Format* records = detect_records(head, true);
  if (records != &kJson && records != &kConsole) return format;
  FileReader trial{std::make_unique<MemorySource>(head.text), input_.name(), {.limits = options_.limits}};
  trial.choose(*records);
  Message first;
  try {
    trial.next(first);
  } catch (const Failure&) {
    return format;
  }
  // A line with a tab in it may pass for a key and a payload, but says nothing of where it was.
  return trial.is_dump() && (first.partition || first.offset || first.timestamp) ? records : format;
}

void FileReader::skip_unknown_text(const Head& head) {
  const std::string_view text = head.whole_lines().empty() ? head.text : head.whole_lines();
  if (skipped_lines_ == rejected_lines_) skipped_text_ = text.substr(0, kKeptOfLongRecord);
  skipped_lines_ += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  input_.consume(text.size());
}

void FileReader::reject_skipped_text(Message& message) {
  message = {.problem = "these lines are text, and not JSON; --describe suggests how to read a log",
             .records = skipped_lines_ - rejected_lines_,
             .input = message.input,
             .line = rejected_lines_ + 1,
             .original = skipped_text_};
  rejected_lines_ = skipped_lines_;
}

void FileReader::choose(const Format& format) {
  if (options_.multiline && !joins_lines(format, options_)) {
    throw UsageError{
        fmt::format("{} is not text, syslog or logfmt, so --multiline does not apply", input_.name())};
  }
  format_ = &format;
  const bool may_have_json =
      format.make_converter != nullptr && format.is_typical != nullptr && !options_.multiline;
  if (format.make_reader != nullptr) {
    reader_ = format.make_reader(input_, options_);
  } else {
    const std::shared_ptr<const Converter> converter = format.make_converter(options_);
    reader_ = make_log_reader(input_, options_, may_have_json ? with_json_lines(converter) : converter);
  }
  reader_->count_lines_from(skipped_lines_ + 1);
  is_settled_ = !may_have_json || !options_.format.empty();
}

// Call before anything is read. A resumed run looks at the head again, so that it decides as the first did.
void FileReader::settle_if_json_is_stray() {
  if (!is_settled_) is_settled_ = find_json_in_log(read_head(input_), *format_) == JsonInLog::kStray;
}

std::string FileReader::description() const {
  const std::string format =
      fmt::format("{}{}", reader_ ? reader_->format() : "empty", is_dump() ? " dump" : "");
  return input_.wrapping().empty() ? format : fmt::format("{} ({})", format, input_.wrapping());
}

void FileReader::jump_to_line(const FileReader& other, std::uint64_t offset) {
  StateWriter saved;
  other.save(saved);
  StateReader state{saved.bytes()};
  restore(state);
  reader_->jump_to_line(offset);
}

void FileReader::save(StateWriter& out) const {
  out.flag(reader_ != nullptr);
  if (reader_) {
    out.text(format_->name);
    reader_->save(out);
    return;
  }
  for (const std::uint64_t number : {input_.offset(), skipped_lines_, rejected_lines_}) out.number(number);
  out.text(skipped_lines_ > rejected_lines_ ? skipped_text_ : "");
  out.text(advice_);
}

void FileReader::restore(StateReader& in) {
  constexpr std::array kOfVersion1{&kJson, &kTextLines, &kConsole, &kAvro};
  if (in.flag()) {
    const Format* format =
        in.version() == 1 ? kOfVersion1.at(in.index(kOfVersion1.size())) : format_named(in.text());
    if (format == nullptr || (format == &kRegex && options_.regex.empty())) StateReader::fail();
    choose(*format);
    settle_if_json_is_stray();
    reader_->restore(in);
  } else if (in.version() > 1) {
    input_.skip_to(in.number());
    skipped_lines_ = in.number();
    rejected_lines_ = in.number();
    skipped_text_ = in.text();
    advice_ = in.text();
  }
}

}  // namespace ep::formats

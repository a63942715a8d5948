#include "host/run/input.hpp"

#include <fmt/format.h>

#include <array>
#include <new>

#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "host/run/channel.hpp"

namespace ep::run {
namespace {

// --max-record is about the user's object, so a record that a source let in also passes with its `_ep`.
constexpr std::size_t kRoomForEnvelope = 4 * kKiB;

struct Signature {
  std::string_view bytes;
  std::string_view format;
};
constexpr std::array<Signature, 5> kOtherFormats{{{"\x1F\x8B", "gzip"},
                                                  {"\x28\xB5\x2F\xFD", "zstd"},
                                                  {"\xFF\xFE", "UTF-16"},
                                                  {"\xFE\xFF", "UTF-16"},
                                                  {"Obj\x01", "Avro"}}};

}  // namespace

Input::Input(const Settings& settings, std::size_t index, io::File file, const json::Projection& projection,
             Runtime& runtime)
    : settings_(settings),
      index_(index),
      label_(settings.inputs[index].label()),
      runtime_(runtime),
      lines_(std::move(file), settings.max_record + kRoomForEnvelope),
      size_at_start_(lines_.file().is_regular() ? lines_.file().size() : 0),
      parser_(projection, settings.max_depth) {
  parser_.event().input = index;
}

// Plain JSON Lines has no `end`, so a file that a later tool has emptied would look complete.
void Input::fill() {
  try {
    lines_.fill();
  } catch (const std::bad_alloc&) {
    throw Failure{fmt::format("{}, line {}: out of memory; a lower --max-record would reject a long record",
                              printable(label_), lines_.line_number() + 1)};
  }
  if (!lines_.saw_end() || size_at_start_ == 0) return;
  if (file().position() < size_at_start_ && file().size() < size_at_start_) {
    throw Failure{fmt::format("{} was cut short while it was read", printable(file().name()))};
  }
}

bool Input::read_opening() {
  if (opened_) return true;
  std::string_view text = lines_.unread();
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  const std::size_t newline = text.substr(0, kRoomForEnvelope).find('\n');
  if (newline == std::string_view::npos && text.size() < kRoomForEnvelope && !lines_.saw_end()) return false;
  opened_ = true;
  refuse_other_formats();

  // On a copy, since any other first record has to wait until the outputs have begun.
  std::string first{text.substr(0, std::min(newline, kRoomForEnvelope))};
  try {
    if (parser_.parse(first) == RecordParser::Result::kControl && control().kind == Control::Kind::kStart) {
      if (control().failed) {
        throw Failure{fmt::format("{} was cut: a tool before this one failed to start", printable(label_))};
      }
      start_ = control();
      next();
    }
  } catch (const RecordError&) {
    // Ignored here: next() will meet it again and reject it.
  }
  return true;
}

void Input::ignore_checkpoints() {
  start_->origin.reset();
  ignores_checkpoints_ = true;
}

void Input::refuse_other_formats() const {
  for (const Signature& signature : kOtherFormats) {
    if (!lines_.unread().starts_with(signature.bytes)) continue;
    throw Failure{fmt::format("{} is {}, not JSON Lines in UTF-8: read it with ep-source", printable(label_),
                              signature.format)};
  }
}

Input::Next Input::next() {
  while (std::optional<io::Line> line = lines_.next()) {
    if (lines_.line_number() == 1 &&
        std::string_view{line->text.data(), line->text.size()}.starts_with(utf8::kByteOrderMark)) {
      line->text = line->text.subspan(utf8::kByteOrderMark.size());
    }
    if (expects_blocks_ && std::string_view{line->text.data(), line->text.size()} == kBlockLine) {
      ++blocks_;
      return Next::kBlock;
    }
    if (const Next record = parse(*line); record != Next::kNeedsBytes) return record;
  }
  return lines_.saw_end() ? Next::kEndOfFile : Next::kNeedsBytes;
}

bool Input::accept(Event& event) {
  count_record_of_block();
  event.line = line_number();
  if (event.fields != nullptr && event.object.size() <= settings_.max_record) return true;
  Buffer text;
  RecordWriter{}.append(text, event);
  const io::Line line{{text.data(), text.size() - 1}};
  if (event.fields != nullptr) {
    reject_as_too_long(line);
  } else {
    const std::optional<json::SyntaxError> error = json::validate(text.view());
    reject(line, error ? error->message() : "invalid JSON");
  }
  return false;
}

inline Input::Next Input::parse(const io::Line& line) {
  if (line.kind == io::Line::Kind::kTooLong) {
    reject_as_too_long(line);
    return Next::kNeedsBytes;
  }
  if (line.kind == io::Line::Kind::kUnterminated) parser_.distrust();
  try {
    const RecordParser::Result result = parser_.parse(line.text);
    if (result == RecordParser::Result::kBlank) return Next::kNeedsBytes;
    if (result == RecordParser::Result::kControl) return Next::kControl;
  } catch (const RecordError& error) {
    // A line torn by a crash upstream is part of the cut, which is reported as such.
    if (!start_ || line.kind != io::Line::Kind::kUnterminated) reject(line, error.what());
    return Next::kNeedsBytes;
  }
  if (parser_.event().object.size() > settings_.max_record) {
    reject_as_too_long(line);
    return Next::kNeedsBytes;
  }
  parser_.event().line = lines_.line_number();
  has_had_event_ = true;
  return Next::kEvent;
}

void Input::reject(const io::Line& line, std::string_view cause) {
  has_rejected_ = true;
  runtime_.count_input();
  runtime_.reject({.cause = cause,
                   .input = label_,
                   .line = line_number(),
                   .record = {line.text.data(), line.text.size()}});
}

void Input::reject_as_too_long(const io::Line& line) {
  const std::size_t kept = std::min(line.text.size(), kRoomForEnvelope);
  reject({line.text.first(kept)},
         fmt::format("the record is longer than {} (see --max-record){}", format_size(settings_.max_record),
                     kept < line.text.size() ? "; --errors keeps its beginning" : ""));
}

bool Input::has_unread() const { return !trim(lines_.unread()).empty(); }

}  // namespace ep::run

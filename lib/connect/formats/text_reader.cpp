#include "connect/formats/text_reader.hpp"

#include <algorithm>

#include "core/base/utf8.hpp"

namespace ep::formats {

Status TextReader::next(Message& message) {
  for (;;) {
    const std::string_view bytes = input_.bytes();
    if (const std::size_t newline = input_.find_newline(); newline != std::string_view::npos) {
      take(newline, message);
      input_.consume(1);
      return Status::kReady;
    }
    if (bytes.size() > max_record_ + utf8::kByteOrderMark.size() + 1) {
      if (dropped_ == 0) head_ = bytes.substr(0, std::min(kKeptOfLongRecord, max_record_));
      dropped_ += bytes.size();
      input_.consume(bytes.size());
    }
    const Status status = input_.fill();
    if (status == Status::kReady) continue;
    if (status == Status::kWait) return status;
    if (input_.bytes().empty() && dropped_ == 0) {
      input_.throw_if_failed();
      return status;
    }
    take(input_.bytes().size(), message);
    if (input_.has_failed()) message.problem = kCutOff;
    return Status::kReady;
  }
}

void TextReader::take(std::size_t size, Message& message) {
  std::string_view text = input_.bytes().substr(0, size);
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  if (text.ends_with('\r')) text.remove_suffix(1);
  message.problem = {};
  if (dropped_ > 0 || text.size() > max_record_) {
    text = dropped_ > 0 ? head_ : text.substr(0, std::min(kKeptOfLongRecord, max_record_));
    message.problem = kTooLong;
  }
  message.payload = message.original = text;
  message.line = line_++;
  input_.consume(size);
  dropped_ = 0;
}

void TextReader::restore(StateReader& in) {
  input_.skip_to(in.number());
  line_ = in.number();
}

}  // namespace ep::formats

#include "connect/formats/line_splitter.hpp"

#include <algorithm>

#include "core/base/utf8.hpp"

namespace ep::formats {

[[gnu::noinline]] Status LineSplitter::read_line(std::size_t& size) {
  for (;;) {
    if (content_ == Content::kText && dropped_ == 0) {
      input_.consume(std::min(input_.bytes().find_first_not_of('\0'), input_.bytes().size()));
    }
    size = input_.find_newline();
    if (size != std::string_view::npos) return Status::kReady;
    const std::string_view bytes = input_.bytes();
    if (bytes.size() > max_record_ + utf8::kByteOrderMark.size() + 1) {
      if (dropped_ == 0) head_ = bytes.substr(0, std::min(kKeptOfLongRecord, max_record_));
      dropped_ += bytes.size();
      input_.consume(bytes.size());
    }
    const Status status = input_.fill();
    if (status == Status::kWait) return status;
    if (status == Status::kReady) continue;
    size = input_.bytes().size();
    if (size > 0 || dropped_ > 0) return Status::kReady;
    input_.throw_if_failed();
    return status;
  }
}

void LineSplitter::take(std::size_t size, Message& message, std::uint64_t lines) {
  std::string_view text = input_.bytes().substr(0, size);
  has_ended_in_line_ = size == input_.bytes().size();
  if (text.starts_with(utf8::kByteOrderMark)) text.remove_prefix(utf8::kByteOrderMark.size());
  if (text.ends_with('\r') && content_ == Content::kText) text.remove_suffix(1);
  message.problem = {};
  if (dropped_ > 0 || text.size() > max_record_) [[unlikely]] {
    text = dropped_ > 0 ? head_ : text.substr(0, std::min(kKeptOfLongRecord, max_record_));
    message.problem = kTooLong;
    dropped_ = 0;
  }
  if (has_ended_in_line_ && input_.has_failed()) message.problem = kCutOff;
  message.payload = message.original = text;
  message.line = line_;
  line_ += lines;
  input_.consume(has_ended_in_line_ ? size : size + 1);
}

std::size_t LineSplitter::take_ordinary_lines(std::span<std::string_view> lines) {
  std::string_view rest = input_.bytes();
  std::size_t count = 0;
  for (; count < lines.size() && !rest.empty() && rest.front() > ' ' && rest.front() <= '~'; ++count) {
    const std::size_t newline = rest.find('\n');
    if (newline == std::string_view::npos || newline > max_record_) break;
    lines[count] = {rest.data(), rest[newline - 1] == '\r' ? newline - 1 : newline};
    rest.remove_prefix(newline + 1);
  }
  input_.consume(input_.bytes().size() - rest.size());
  line_ += count;
  return count;
}

void LineSplitter::move_to(Position position) {
  input_.skip_to(position.offset);
  line_ = position.line;
}

void LineSplitter::restore(StateReader& in) {
  const std::uint64_t offset = in.number();
  move_to({offset, in.number()});
}

}  // namespace ep::formats

// Splits an input into lines, for the readers of formats that are made of them.
#pragma once

#include <string>

#include "connect/formats/reader.hpp"

namespace ep::formats {

class LineSplitter {
 public:
  struct Position {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;

    void save(StateWriter& out) const {
      out.number(offset);
      out.number(line);
    }
  };

  // Text loses a carriage return at the end of a line. It also loses NUL bytes at the start, since a log that
  // was truncated under its writer, or in a crash, has a hole there.
  enum class Content { kText, kBytes };

  LineSplitter(Input& input, std::size_t max_record, Content content = Content::kText)
      : input_(input), max_record_(max_record), content_(content) {}

  // Sets the payload, the original, the line and the problem. The payload has no line end and no byte order
  // mark. Throws Failure, after the last line, if the input has failed.
  Status next(Message& message) {
    std::size_t size = 0;
    const Status status = find_line(size);
    if (status == Status::kReady) take(size, message);
    return status;
  }

  // The two halves of next(). After the first, the line is the first `size` bytes of the input. The second
  // may be given the end of a later line instead, and the number of lines up to there.
  Status find_line(std::size_t& size) {
    size = input_.find_newline();
    return size != std::string_view::npos && input_.bytes().front() != '\0' ? Status::kReady
                                                                            : read_line(size);
  }
  void take(std::size_t size, Message& message, std::uint64_t lines = 1);

  // For Reader::following_lines(). Stops before a line that is too long, or that may be blank or start with a
  // NUL or a byte order mark.
  std::size_t take_ordinary_lines(std::span<std::string_view> lines);

  // Whether the line that was found is longer than a record may be, so that its start is gone.
  bool is_in_long_line() const { return dropped_ > 0; }
  // Whether the input ended before the line that was taken last did.
  bool has_ended_in_line() const { return has_ended_in_line_; }

  Position position() const { return {input_.offset() - dropped_, line_}; }
  void move_to(Position position);
  void restore(StateReader& in);

 private:
  Status read_line(std::size_t& size);

  Input& input_;
  std::size_t max_record_;
  Content content_;
  std::uint64_t line_ = 1;
  bool has_ended_in_line_ = false;
  // Of a line that is too long: its first bytes, and how much of it has been consumed.
  std::string head_;
  std::uint64_t dropped_ = 0;
};

}  // namespace ep::formats

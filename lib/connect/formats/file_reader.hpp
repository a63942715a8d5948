// Reads the messages of one input, whatever its compression, encoding and format.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "connect/formats/head.hpp"
#include "connect/formats/read_options.hpp"
#include "connect/formats/reader.hpp"

namespace ep::formats {

struct Format;

class FileReader {
 public:
  FileReader(std::unique_ptr<ByteSource> source, std::string name, const ReadOptions& options)
      : input_(std::move(source), std::move(name), options.encoding), options_(options) {}
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  // Pass the same message each time, and a new one after another reader has used it. Throws Failure, and
  // UsageError if the input needs an option.
  Status next(Message& message) {
    message.input = input_.name();
    return is_settled_ ? reader_->next(message) : read_unsettled(message);
  }
  // See Reader.
  std::size_t following_lines(std::span<std::string_view> lines) {
    return is_settled_ ? reader_->following_lines(lines) : 0;
  }

  // After kWait, a reader may be holding a record that could go on in the next line. This says that next()
  // will now give it up, although no bytes have come.
  bool has_record_due() { return input_.stall_timer().is_due(); }
  // No more bytes will be read, so such a record is due at once.
  void stop_waiting() { input_.stall_timer().cancel(); }

  // "kcat dump (gzip)".
  std::string description() const;
  bool is_dump() const { return reader_ && reader_->is_dump(); }
  const TableLayout* table() const { return reader_ ? reader_->table() : nullptr; }
  // Whether it holds several lines back, in case later ones show a format.
  bool has_unknown_lines() const { return !reader_ && std::ranges::count(input_.bytes(), '\n') > 1; }
  // Says that only the partitions of messages are wanted. It has no effect before the format is known.
  void skip_payloads() {
    if (reader_) reader_->skip_payloads();
  }
  const Input& input() const { return input_; }

  // Whether the file is uncompressed UTF-8 with a record to a line, and the reader stands between two lines.
  bool is_between_plain_lines() const {
    return reader_ && input_.wrapping().empty() && reader_->is_between_lines();
  }
  // For a new reader of the file that `other` stands so in: starts at a later line. A row of a table may have
  // several lines, so that was the start of a record only if `other` comes to stand there too.
  void jump_to_line(const FileReader& other, std::uint64_t offset);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  Status read_unsettled(Message& message);
  Status detect_and_read(Message& message);
  const Format* detect(const Head& head);
  const Format* dump_or(const Format* format, const Head& head) const;
  void skip_unknown_text(const Head& head);
  void reject_skipped_text(Message& message);
  void choose(const Format& format);
  void settle_if_json_is_stray();

  Input input_;
  ReadOptions options_;
  const Format* format_ = nullptr;
  std::unique_ptr<Reader> reader_;
  bool is_settled_ = false;  // The format will not change.

  // A program may print any amount of text before its first JSON record. What does not fit in the head is
  // skipped, and rejected as one.
  std::uint64_t skipped_lines_ = 0;
  std::uint64_t rejected_lines_ = 0;  // Of those.
  std::string skipped_text_;          // The start of it.
  std::string advice_;
};

}  // namespace ep::formats

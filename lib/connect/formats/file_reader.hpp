// Reads the messages of one input, whatever its compression, encoding and format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connect/formats/detect.hpp"
#include "connect/formats/reader.hpp"

namespace ep::formats {

// What a reader can be told to read. With "json", every record is an event, even if it looks like part of a
// dump.
std::vector<std::string> format_names();

struct ReadOptions {
  std::string_view format;  // One of format_names(), or empty to have it detected.
  json::Limits limits;
};

class FileReader {
 public:
  FileReader(std::unique_ptr<ByteSource> source, std::string name, const ReadOptions& options)
      : input_(std::move(source), std::move(name)), options_(options) {}
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;

  // Pass the same message each time, and a new one after another reader has used it. Throws Failure.
  Status next(Message& message) {
    message.input = input_.name();
    return reader_ ? reader_->next(message) : detect_and_read(message);
  }

  // "kcat dump (gzip)".
  std::string description() const;
  bool is_dump() const { return reader_ && reader_->is_dump(); }
  const Input& input() const { return input_; }

  // Whether the file is uncompressed JSON Lines, and the reader stands between two lines.
  bool is_between_plain_lines() const;
  // For a new reader of such a file: starts at a line in the middle.
  void jump_to_line(std::uint64_t offset);

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  Status detect_and_read(Message& message);
  std::optional<Family> family_of_text(Status rest) const;
  void choose(Family family);

  Input input_;
  ReadOptions options_;
  Family family_ = Family::kJson;
  std::unique_ptr<Reader> reader_;
};

}  // namespace ep::formats

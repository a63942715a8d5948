// Reads each line as a message.
#pragma once

#include <string>

#include "connect/formats/reader.hpp"

namespace ep::formats {

class TextReader final : public Reader {
 public:
  struct Position {
    std::uint64_t offset = 0;
    std::uint64_t line = 1;

    void save(StateWriter& out) const {
      out.number(offset);
      out.number(line);
    }
  };

  TextReader(Input& input, std::size_t max_record) : input_(input), max_record_(max_record) {}

  Status next(Message& message) override;
  std::string_view format() const override { return "text"; }
  void save(StateWriter& out) const override { position().save(out); }
  void restore(StateReader& in) override;

  Position position() const { return {input_.offset() - dropped_, line_}; }

 private:
  void take(std::size_t size, Message& message);

  Input& input_;
  std::size_t max_record_;
  std::uint64_t line_ = 1;
  // Of a line that is too long: its first bytes, and how much of it has been consumed.
  std::string head_;
  std::uint64_t dropped_ = 0;
};

}  // namespace ep::formats

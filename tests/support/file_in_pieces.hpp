// A file in memory that comes a few bytes at a time, and whose reader can be replaced as after a crash.
#pragma once

#include <memory>
#include <string_view>

#include "connect/formats/file_reader.hpp"
#include "support/pieces.hpp"

namespace ep::test {

class FileInPieces {
 public:
  FileInPieces(std::string_view bytes, std::size_t piece, const formats::ReadOptions& options)
      : bytes_(bytes), piece_(piece), options_(options) {
    open();
  }

  // Null at the end. The message dies at the next call, and at resume(). Throws Failure.
  const formats::Message* next() {
    return reader_->next(message_) == formats::Status::kReady ? &message_ : nullptr;
  }

  // A new reader takes over from the saved state of the old one.
  void resume() {
    StateWriter saved;
    reader_->save(saved);
    open();
    StateReader state{saved.bytes()};
    reader_->restore(state);
  }

  std::string description() const { return reader_->description(); }

 private:
  void open() {
    reader_ = std::make_unique<formats::FileReader>(std::make_unique<Pieces>(bytes_, piece_), "in", options_);
    message_ = {};
  }

  std::string_view bytes_;
  std::size_t piece_;
  formats::ReadOptions options_;
  std::unique_ptr<formats::FileReader> reader_;
  formats::Message message_;
};

}  // namespace ep::test

// One of the files that a followed path has named. It is read in rounds: refresh() notes how far the file
// goes, and next() reads that far, so that a prescan can know exactly what is to come.
#pragma once

#include <memory>
#include <string>

#include "connect/formats/file_reader.hpp"
#include "connect/source/file_identity.hpp"

namespace ep::source {

class Generation {
 public:
  // Enough to find the file again, or a copy of it, and to go on in that.
  struct Position {
    FileIdentity identity;
    Extent extent;               // How far the file was known to go.
    std::uint64_t checksum = 0;  // Of both ends of `extent`.
    Duration modified{};
    bool has_unread = false;
    std::string reader;

    bool is_intact_in(const io::File& file) const;
    void save(StateWriter& out) const;
    void restore(StateReader& in);
  };

  // Reads `file` from the offset `begin`. Messages name it `name`.
  Generation(io::File file, std::uint64_t begin, std::string name, formats::ReadOptions options);
  Generation(const Generation&) = delete;
  Generation& operator=(const Generation&) = delete;
  // Goes on from Position::reader. Throws Failure if the file ends before.
  void seek(StateReader& position);

  // Looks at the file again. Returns whether it has grown or been overwritten.
  bool refresh();
  // May replace reader().
  formats::Status next(formats::Message& message) {
    return needs_end_ || parked_at_ ? next_or_park(message) : reader_->next(message);
  }
  // Passes over the records that are there.
  void skip_to_end();
  // A second reader that will give the same messages as this one, until the next refresh().
  std::unique_ptr<formats::FileReader> fork();

  // No more will be written to the file, so next() ends where it goes now.
  void close();
  bool is_closed() const { return is_closed_; }
  // The file no longer holds what it did: it was truncated, and perhaps filled again.
  bool is_overwritten() const { return is_overwritten_; }

  std::uint64_t unread() const { return extent_.size() - std::min(extent_.size(), bytes_->done()); }
  bool has_partial_record() const;
  ProcessingTime grown_at() const { return grown_at_; }
  const FileStatus& status() const { return status_; }
  const FileIdentity& identity() const { return identity_; }
  formats::FileReader& reader() const { return *reader_; }
  Position position() const;
  // The table that it holds, or else the one that came before it. May be null.
  std::shared_ptr<const formats::TableLayout> last_table();

 private:
  class Bytes;

  void start_reader();
  std::string reader_state() const;
  formats::Status next_or_park(formats::Message& message);

  io::File file_;
  std::string name_;
  formats::ReadOptions options_;
  FileStatus status_;
  FileIdentity identity_;
  Extent extent_;
  std::uint64_t checksum_;
  ProcessingTime grown_at_;
  bool is_closed_ = false;
  bool is_overwritten_ = false;

  // Most decompressors keep their last block until the input ends. So such a file is made to end in each
  // round, and a new reader takes over from the saved state of the old one if it grows.
  bool needs_end_ = false;
  std::optional<std::string> parked_at_;
  bool has_news_ = false;  // Since it was parked.

  FileBytes* bytes_ = nullptr;  // The reader owns it.
  std::unique_ptr<formats::FileReader> reader_;
};

}  // namespace ep::source

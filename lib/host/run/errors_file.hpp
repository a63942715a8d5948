// The file of --errors. Several tools may share one: the first to begin empties it, and all append whole
// lines.
#pragma once

#include <optional>
#include <string>

#include "connect/io/writer.hpp"
#include "core/stream/control.hpp"

namespace ep::run {

class ErrorsFile {
 public:
  // Changes nothing yet. Throws Failure if the file cannot be written.
  explicit ErrorsFile(const std::string& path);

  // Creates or empties it, for its owner alone, unless another tool has done so. `is_shared` says that one
  // has.
  void activate(const std::optional<Control>& start, bool is_shared);
  io::Writer& writer() { return writer_; }

  // A tool that was started beside this one must still find the file in use, or it would empty it. So this
  // keeps the file locked until that tool has had time to look.
  void wait_for_others() const;

 private:
  // Changes whenever the file is written.
  std::string version() const;

  io::Writer writer_;
  ProcessingTime opened_at_;
  std::string version_at_start_;
  bool was_in_use_ = false;
  std::optional<io::File> lock_;
};

}  // namespace ep::run

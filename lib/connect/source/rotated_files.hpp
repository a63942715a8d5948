// Searches the directory of a log for the files that rotation has made of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connect/source/generation.hpp"
#include "connect/source/input_paths.hpp"

namespace ep::source {

class RotatedFiles {
 public:
  // Symbolic links are resolved, since a log is rotated where it really is.
  RotatedFiles(const std::string& path, DirectoryCache& cache);

  // The paths of those that were last written at `since` or later, oldest first. Of a file and its compressed
  // copy, the plain one comes first.
  std::vector<std::string> list(Duration since) const;
  // The file that holds what `position` was in, under whatever name. It is `path` itself only if
  // `may_be_log`.
  std::optional<FileSample> find(const Generation::Position& position, bool may_be_log) const;
  // If `rotated` is app.log.3, the one of app.log.1 and app.log.2 that does not exist, if any.
  std::optional<std::string> find_gap_before(const std::string& rotated) const;

 private:
  std::string path_of(const std::string& name) const { return directory_ + name; }
  std::vector<std::string> names_like_log() const;

  DirectoryCache& cache_;
  std::string directory_;  // With its slash.
  std::string log_;
};

}  // namespace ep::source

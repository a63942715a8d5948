// Searches the directory of a log for the files that rotation has made of it.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connect/source/generation.hpp"
#include "connect/source/input_paths.hpp"

namespace ep::source {

class RotatedFiles {
 public:
  // Symbolic links are resolved, since a log is rotated where it really is. A link to a path with a date is
  // rotated by pointing it at another date.
  RotatedFiles(const std::string& path, DirectoryCache& cache);

  // The paths of those that were last written at `since` or later, oldest first. Of a file and its compressed
  // copy, the plain one comes first.
  std::vector<std::string> list(Duration since) const;
  // The file that holds what `position` was in, under whatever name. It is `path` itself only if
  // `may_be_log`.
  std::optional<FileSample> find(const Generation::Position& position, bool may_be_log) const;
  // If `rotated` is app.log.3, a later generation that does not exist, if any: app.log.1 or app.log.2, unless
  // one of those `is_older`, and so the numbers count upwards.
  std::optional<std::string> find_gap_after(
      const std::string& rotated, const std::function<bool(const std::string& path)>& is_older) const;

 private:
  std::string path_of(const std::string& name) const {
    return name.starts_with('/') ? name : directory_ + name;
  }
  std::vector<std::string> names_like_log() const;
  bool is_generation(const std::string& name) const;

  DirectoryCache& cache_;
  std::string directory_;  // With its slash.
  std::string log_;
  // What a link may have pointed at. Those in other directories have their whole paths.
  std::set<std::string> other_dates_;
};

}  // namespace ep::source

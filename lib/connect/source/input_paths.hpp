// Which files a source's arguments stand for, and which files are earlier generations of a log.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ep::source {

// Replaces each directory by the regular files below it, in natural order (2 before 10). Hidden files, the
// directory `excluded`, and further links to a file or compressed copies of it are left out. Throws Failure.
std::vector<std::string> expand_directories(const std::vector<std::string>& arguments,
                                            const std::string& excluded);

// app.log for app.log.gz.
std::string_view without_compression(std::string_view name);
bool has_compressed_name(std::string_view name);
// Whether `name` is what rotation makes of `log`: app.log.1, app.log-20260101.gz or app.2026-01-01.log of
// app.log.
bool is_rotated_name(std::string_view name, std::string_view log);
// Whether that is so of any log. `name` has no directory.
bool looks_rotated(std::string_view name);

// Remembers listings, so that many logs in one directory do not each list it.
class DirectoryCache {
 public:
  // The names that begin with `prefix`. A directory that cannot be read has none.
  std::vector<std::string> names(const std::string& directory, std::string_view prefix);
  void clear() { listings_.clear(); }

 private:
  std::map<std::string, std::vector<std::string>> listings_;  // Each is sorted.
};

}  // namespace ep::source

#include "connect/source/input_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "connect/io/overlap.hpp"
#include "connect/source/file_identity.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

namespace fs = std::filesystem;

// Hadoop and Spark keep their books beside the parts that they write.
bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name == "_SUCCESS" || name == "_temporary" || name == "_spark_metadata" ||
         name.starts_with("_started_") || name.starts_with("_committed_");
}

void add_files_below(const fs::path& directory, const std::string& excluded,
                     std::vector<std::string>& paths) {
  std::error_code error;
  if (fs::equivalent(directory, excluded, error)) return;
  for (fs::directory_iterator entry{directory, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    std::error_code vanished;
    if (is_hidden(entry->path().filename().native())) continue;
    if (entry->is_regular_file(vanished)) {
      paths.push_back(entry->path());
    } else if (entry->is_directory(vanished) && !entry->is_symlink(vanished)) {
      add_files_below(entry->path(), excluded, paths);
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Failure{fmt::format("cannot list {}: {}", printable(directory.native()), error.message())};
  }
}

// Calls `accept` with each name that is left when a number or a date is taken out of `name`, and with what
// was taken, until it says true.
template <typename Accept>
bool any_log_name(std::string_view name, Accept accept) {
  constexpr std::ptrdiff_t kDigitsOfDate = 6;
  name = without_compression(name);
  for (std::size_t begin = 1; begin + 1 < name.size(); ++begin) {
    if (std::string_view{".-_"}.find(name[begin]) == std::string_view::npos || !is_digit(name[begin + 1]))
      continue;
    const std::size_t last = std::min(name.find_first_not_of("0123456789.-_:T", begin), name.size());
    for (std::size_t end = begin + 2; end <= last; ++end) {
      if (end < name.size() && name[end] != '.') continue;
      // worker-2.log is more likely to be another log than an earlier worker.log.
      const bool is_date = std::ranges::count_if(name.substr(begin, end - begin), is_digit) >= kDigitsOfDate;
      if (name[begin] != '.' && !is_date) continue;
      if (accept(fmt::format("{}{}", name.substr(0, begin), name.substr(end)),
                 name.substr(begin + 1, end - begin - 1)))
        return true;
    }
  }
  return false;
}

// As `gzip --keep` leaves one, with the time of its original. The name alone does not tell, since a log may
// have been started anew.
bool is_compressed_copy(const std::string& path) {
  const std::string plain{without_compression(path)};
  if (plain == path || !FileStatus::at(plain)) return false;
  try {
    const std::optional<FileSample> original = FileSample::at(plain);
    const std::optional<FileSample> copy = FileSample::at(path);
    if (!original || !copy || original->head != copy->head) return false;
    // bzip2 and lz4 keep only the second.
    const Duration time = original->status.modified;
    return copy->status.modified == time ||
           copy->status.modified == std::chrono::floor<std::chrono::seconds>(time);
  } catch (const Failure&) {
    return false;  // Reading the file will report it.
  }
}

// Leaves one path for each file, and one that is no symbolic link if it can.
void drop_repeats(std::vector<std::string>& paths) {
  std::set<std::string> files;
  std::set<std::string> repeats;
  for (const bool takes_links : {false, true}) {
    for (const std::string& path : paths) {
      if (std::error_code vanished; fs::is_symlink(path, vanished) != takes_links) continue;
      const std::optional<struct stat> status = io::status_of(path, -1);
      if ((status && !files.insert(io::id_of(*status)).second) || is_compressed_copy(path))
        repeats.insert(path);
    }
  }
  std::erase_if(paths, [&](const std::string& path) { return repeats.contains(path); });
}

}  // namespace

std::vector<std::string> expand_directories(const std::vector<std::string>& arguments,
                                            const std::string& excluded) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments) {
    if (std::error_code missing; argument == "-" || !fs::is_directory(argument, missing)) {
      paths.push_back(argument);
      continue;
    }
    std::vector<std::string> below;
    add_files_below(argument, excluded, below);
    std::ranges::sort(below, [](const std::string& a, const std::string& b) {
      return ::strverscmp(a.c_str(), b.c_str()) < 0;
    });
    drop_repeats(below);
    paths.insert(paths.end(), below.begin(), below.end());
  }
  return paths;
}

std::string_view without_compression(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst", ".xz", ".bz2", ".lz4"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

bool has_compressed_name(std::string_view name) { return without_compression(name) != name; }

bool is_rotated_name(std::string_view name, std::string_view log) {
  return any_log_name(name, [&](const std::string& candidate, std::string_view) { return candidate == log; });
}

bool looks_rotated(std::string_view name) {
  return has_compressed_name(name) ||
         any_log_name(name, [](const std::string&, std::string_view) { return true; });
}

std::vector<std::string> DirectoryCache::names(const std::string& directory, std::string_view prefix) {
  const auto [place, is_new] = listings_.try_emplace(directory);
  std::vector<std::string>& listing = place->second;
  if (is_new) {
    std::error_code error;
    for (fs::directory_iterator entry{directory, error}; entry != fs::directory_iterator{};
         entry.increment(error)) {
      listing.push_back(entry->path().filename());
    }
    std::ranges::sort(listing);
  }
  const auto first = std::lower_bound(listing.begin(), listing.end(), prefix);
  return {first, std::find_if(first, listing.end(),
                              [&](const std::string& name) { return !name.starts_with(prefix); })};
}

}  // namespace ep::source

#include "connect/source/input_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

namespace fs = std::filesystem;

void add_files_below(const fs::path& directory, const std::string& excluded,
                     std::vector<std::string>& paths) {
  std::error_code error;
  if (fs::equivalent(directory, excluded, error)) return;
  for (fs::directory_iterator entry{directory, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    std::error_code vanished;
    if (entry->path().filename().native().starts_with('.')) continue;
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

std::string_view without_compression(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".zst", ".xz", ".bz2", ".lz4"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

// Calls `accept` with each name that is left when a number or a date is taken out of `name`, until it says
// true.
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
      if (accept(fmt::format("{}{}", name.substr(0, begin), name.substr(end)))) return true;
    }
  }
  return false;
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
    const auto before = static_cast<std::ptrdiff_t>(paths.size());
    add_files_below(argument, excluded, paths);
    std::sort(paths.begin() + before, paths.end(), [](const std::string& a, const std::string& b) {
      return ::strverscmp(a.c_str(), b.c_str()) < 0;
    });
  }
  return paths;
}

bool has_compressed_name(std::string_view name) { return without_compression(name) != name; }

bool is_rotated_name(std::string_view name, std::string_view log) {
  return any_log_name(name, [&](const std::string& candidate) { return candidate == log; });
}

bool looks_rotated(std::string_view name) {
  return has_compressed_name(name) || any_log_name(name, [](const std::string&) { return true; });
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

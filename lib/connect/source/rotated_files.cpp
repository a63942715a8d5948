#include "connect/source/rotated_files.hpp"

#include <fmt/format.h>
#include <glob.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "core/base/text.hpp"

namespace ep::source {
namespace {

// Some file systems and compressors keep times only to the second.
constexpr Duration kTimeResolution = std::chrono::seconds{1};

// The 3 of app.log.3.gz, or 0.
std::int64_t rotation_number(std::string_view name, std::string_view log) {
  if (!name.starts_with(log) || name.substr(log.size(), 1) != ".") return 0;
  name.remove_prefix(log.size() + 1);
  constexpr std::size_t kMostDigits = 3;  // More are a date.
  name = name.substr(0, name.find('.'));
  return name.size() <= kMostDigits ? parse_integer(name).value_or(0) : 0;
}

std::string escaped_for_glob(std::string text) {
  RE2::GlobalReplace(&text, R"([][*?\\])", R"(\\\0)");
  return text;
}

// Puts a * for each date with an index that may follow it, and for a folder that is named after a year. The
// result serves as a glob, and as what the generations have in common.
std::string with_any_date(const std::string& text) {
  static const RE2 date{R"((?:^|\D)(20\d\d(?:(?:[-/._:T]?\d\d){2,5}|[-/._]\d\d)(?:[-._]\d+)?)(?:\D|$))"};
  std::string pattern;
  re2::StringPiece rest{text};
  for (re2::StringPiece found; RE2::PartialMatch(rest, date, &found);) {
    pattern.append(rest.begin(), found.begin()).append("*");
    for (auto folders = std::ranges::count(found, '/'); folders > 0; --folders) pattern += "/*";
    rest.remove_prefix(static_cast<std::size_t>(found.end() - rest.begin()));
  }
  pattern.append(rest.begin(), rest.end());
  RE2::GlobalReplace(&pattern, R"((^|/)20\d\d/)", R"(\1*/)");
  return pattern;
}

// The paths that differ from `target` in their dates alone, or are compressed or numbered copies of those.
// Only the way from the link's folder to the target can hold such a date.
std::vector<std::string> find_other_dates(const std::filesystem::path& link,
                                          const std::filesystem::path& target) {
  std::error_code error;
  const auto folder = std::filesystem::weakly_canonical(absolute(link, error).parent_path(), error);
  const auto way_to = [&](const std::filesystem::path& path) {
    return escaped_for_glob(path.lexically_normal().lexically_relative(folder));
  };
  const std::string pattern = with_any_date(way_to(target));
  if (pattern == way_to(target)) return {};
  glob_t found{};
  glob((escaped_for_glob(folder) + '/' + pattern + '*').c_str(), 0, nullptr, &found);
  std::vector<std::string> paths;
  for (const std::filesystem::path path : std::span{found.gl_pathv, found.gl_pathc}) {
    const std::string other = with_any_date(way_to(path));
    if (without_compression(other) == pattern || is_rotated_name(other, pattern))
      paths.push_back(path.lexically_normal());
  }
  globfree(&found);
  return paths;
}

}  // namespace

RotatedFiles::RotatedFiles(const std::string& path, DirectoryCache& cache) : cache_(cache) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  if (error) real = path;
  directory_ = real.has_parent_path() ? real.parent_path().native() + '/' : "./";
  log_ = real.filename();
  if (!std::filesystem::is_symlink(path, error)) return;
  for (const std::string& other : find_other_dates(path, real)) {
    const bool is_beside = other.starts_with(directory_) && other.rfind('/') < directory_.size();
    other_dates_.insert(is_beside ? other.substr(directory_.size()) : other);
  }
}

std::vector<std::string> RotatedFiles::names_like_log() const {
  std::vector<std::string> names;
  std::ranges::set_union(cache_.names(directory_, std::string_view{log_}.substr(0, log_.find('.', 1))),
                         other_dates_, std::back_inserter(names));
  return names;
}

bool RotatedFiles::is_generation(const std::string& name) const {
  return name != log_ && (is_rotated_name(name, log_) || other_dates_.contains(name));
}

std::vector<std::string> RotatedFiles::list(Duration since) const {
  std::vector<std::tuple<Duration, std::int64_t, std::string>> found;
  const std::vector<std::string> names = names_like_log();
  for (const std::string& name : names) {
    if (!is_generation(name)) continue;
    // While a file is being compressed, only the plain one is whole.
    if (has_compressed_name(name) && std::ranges::binary_search(names, name.substr(0, name.rfind('.'))))
      continue;
    const std::optional<FileStatus> status = FileStatus::at(path_of(name));
    if (status && status->modified >= since - kTimeResolution) {
      found.emplace_back(status->modified, -rotation_number(name, log_), path_of(name));
    }
  }
  std::ranges::sort(found);
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (auto& [modified, number, path] : found) paths.push_back(std::move(path));
  return paths;
}

std::optional<FileSample> RotatedFiles::find(const Generation::Position& position, bool may_be_log) const {
  // From the best to the worst. A copy is short if lines were written between the copying and the truncation.
  enum class Match { kSameFile, kWholeCopy, kCompressed, kShortCopy, kNone };
  std::optional<FileSample> best;
  std::tuple best_rank{Match::kNone, Duration{}};
  const auto consider = [&](const std::string& name, bool only_same_file) {
    const std::optional<FileStatus> status = FileStatus::at(path_of(name));
    if (!status || (name == log_ && !may_be_log)) return;
    const bool has_inode = status->inode == position.identity.inode;
    if (!has_inode && (only_same_file || status->modified < position.modified - kTimeResolution)) return;
    const bool is_related = name.starts_with(log_) || is_generation(name);
    if (!has_inode && !is_related && !position.identity.is_distinctive()) return;
    std::optional<FileSample> sample = FileSample::at(path_of(name));
    if (!sample || !position.identity.is_start_of(*sample)) return;
    Match match = sample->is_compressed ? Match::kCompressed : Match::kShortCopy;
    if (position.is_intact_in(sample->file)) match = has_inode ? Match::kSameFile : Match::kWholeCopy;
    if (match == Match::kShortCopy && (name == log_ || status->size >= position.extent.end)) return;
    if (const std::tuple rank{match, status->modified}; rank < best_rank) {
      best_rank = rank;
      best = std::move(sample);
    }
  };
  if (may_be_log) consider(log_, true);
  if (best) return best;
  for (const std::string& name : names_like_log()) {
    if (name != log_) consider(name, false);
  }
  if (!best) {
    for (const std::string& name : cache_.names(directory_, "")) {
      // Other programs' logs may well be closed to us.
      consider(name, name == log_ || eaccess(path_of(name).c_str(), R_OK) != 0);
    }
  }
  // The log itself may have been restored from a backup.
  if (!best) consider(log_, false);
  return best;
}

std::optional<std::string> RotatedFiles::find_gap_after(
    const std::string& rotated, const std::function<bool(const std::string& path)>& is_older) const {
  const std::int64_t own = rotation_number(std::filesystem::path{rotated}.filename().native(), log_);
  std::set<std::int64_t> numbers{own};
  bool counts_upwards = false;
  for (const std::string& name : names_like_log()) {
    const std::int64_t number = rotation_number(name, log_);
    numbers.insert(number);
    counts_upwards = counts_upwards || (number > 0 && number < own && is_older(path_of(name)));
  }
  const std::int64_t end = counts_upwards ? *numbers.rbegin() : own;
  for (std::int64_t number = counts_upwards ? own : 1; number < end; ++number) {
    if (!numbers.contains(number)) return fmt::format("{}.{}", log_, number);
  }
  return std::nullopt;
}

}  // namespace ep::source

#include "connect/lookup/table_lookup.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <optional>

#include "connect/io/file.hpp"
#include "connect/lookup/table.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::lookup {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCheckEvery = 100ms;
// How long a file must be left alone before we believe that its writer has finished.
constexpr Duration kQuietWhenRenamed = 100ms;
constexpr Duration kQuietWhenRewritten = 1s;

struct FileVersion {
  ino_t inode = 0;
  off_t size = 0;
  Duration modified{};

  bool operator==(const FileVersion&) const = default;
};

// Nothing if `path` is missing or no regular file.
std::optional<FileVersion> version_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileVersion{status.st_ino, status.st_size,
                     std::chrono::seconds{status.st_mtim.tv_sec} + Duration{status.st_mtim.tv_nsec}};
}

std::shared_ptr<const Table> read_first_version(const TableOptions& options) {
  try {
    return std::make_shared<const Table>(options, 0);
  } catch (const TableTooLarge&) {
    throw;
  } catch (const std::runtime_error& failure) {
    // The readers' advice speaks of ep-source's options.
    const bool names_option = std::string_view{failure.what()}.find(" --") != std::string_view::npos;
    throw UsageError{fmt::format(
        "--table: {}{}", failure.what(),
        names_option ? "\n  Any option of ep-source can be given as --table <(ep-source FILE OPTION...)"
                     : "")};
  }
}

// The newest usable version of the file. The look-ups of all threads share it.
class TableFile {
 public:
  TableFile(TableOptions options, Warn warn)
      : options_(std::move(options)), warn_(std::move(warn)), version_(version_of(options_.path)) {
    // A pipe is read later, because under ep-run its writer starts only once every command has been built.
    std::error_code ignored;
    if (options_.path != "-" && !std::filesystem::is_fifo(options_.path, ignored)) table();
  }

  // A pipe can be read only once.
  bool can_change() const { return is_regular_; }

  std::shared_ptr<const Table> table() {
    const std::lock_guard lock{mutex_};
    if (!table_) table_ = read_first_version(options_);
    return table_;
  }

  void reload_if_changed() {
    const std::lock_guard lock{mutex_};
    const std::optional<FileVersion> version = version_of(options_.path);
    if (!version || version == version_ || !is_finished(*version)) return;
    try {
      // This is what `echo "$(command)" > table` leaves if the command fails.
      if (version->size <= 2 && trim(io::read_file(options_.path)).empty()) throw Failure{"it is blank"};
      auto table = std::make_shared<const Table>(options_, table_->bytes());
      if (version_of(options_.path) != version) return;
      table_ = std::move(table);
      ++reloads_;
      warn_(fmt::format("read {} again: {}", printable(options_.path), count_of(table_->rows(), "row")));
    } catch (const std::runtime_error& error) {
      warn_(fmt::format("warning: keeping the old table, since the new one is unusable: {}", error.what()));
    }
    version_ = version;
  }

  void report(Stats& stats) const {
    const std::lock_guard lock{mutex_};
    stats.add("rows", table_ ? table_->rows() : 0);
    stats.add("reloads", reloads_);
  }

 private:
  // An empty file is what `command > table` leaves until the command writes, or if it fails.
  bool is_finished(const FileVersion& version) const {
    const Duration age = std::chrono::system_clock::now().time_since_epoch() - version.modified;
    const Duration quiet = version.inode == version_->inode ? kQuietWhenRewritten : kQuietWhenRenamed;
    return version.size > 0 && std::chrono::abs(age) >= quiet;
  }

  const TableOptions options_;
  const Warn warn_;
  mutable std::mutex mutex_;
  std::optional<FileVersion> version_;  // The last one that was tried.
  const bool is_regular_ = version_.has_value();
  std::shared_ptr<const Table> table_;
  std::uint64_t reloads_ = 0;
};

class TableLookup final : public Lookup {
 public:
  explicit TableLookup(std::shared_ptr<TableFile> file) : file_(std::move(file)) {}

  void start() override { table_ = file_->table(); }

  // The file is watched whatever the stream says of itself, since `tail -f` does not say that it is live.
  std::optional<std::string_view> find(std::span<const Value> values, Arena& arena,
                                       ProcessingTime now) override {
    if (!table_ || now >= next_check_) [[unlikely]] {
      if (file_->can_change()) file_->reload_if_changed();
      table_ = file_->table();
      next_check_ = now + kCheckEvery;
    }
    return table_->find(values, arena, scratch_);
  }

  std::unique_ptr<Lookup> replicate() const override { return std::make_unique<TableLookup>(file_); }
  void report(Stats& stats) const override { file_->report(stats); }

 private:
  std::shared_ptr<TableFile> file_;
  std::shared_ptr<const Table> table_;
  ProcessingTime next_check_;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Lookup> open_table(const TableOptions& options, Warn warn) {
  return std::make_unique<TableLookup>(std::make_shared<TableFile>(options, std::move(warn)));
}

}  // namespace ep::lookup

#include "connect/lookup/table_lookup.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <optional>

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

class TableLookup final : public Lookup {
 public:
  TableLookup(TableOptions options, Warn warn)
      : options_(std::move(options)),
        warn_(std::move(warn)),
        version_(version_of(options_.path)),
        table_(std::make_shared<const Table>(options_, 0)) {}
  TableLookup(const TableLookup& other)
      : options_(other.options_), warn_(other.warn_), table_(other.table_) {}

  void go_live() override { watching_ = version_.has_value(); }

  std::optional<std::string_view> find(std::span<const Value> values, Arena& arena,
                                       ProcessingTime now) override {
    if (watching_ && now >= next_check_) [[unlikely]] {
      next_check_ = now + kCheckEvery;
      reload_if_changed();
    }
    return table_->find(values, arena, scratch_);
  }

  std::unique_ptr<Lookup> replicate() const override {
    return watching_ ? nullptr : std::make_unique<TableLookup>(*this);
  }

  void report(Stats& stats) const override {
    stats.add("rows", table_->rows());
    stats.add("reloads", reloads_);
  }

 private:
  // An empty file is what `command > table` leaves until the command writes, or if it fails.
  bool is_finished(const FileVersion& version) const {
    const Duration age = std::chrono::system_clock::now().time_since_epoch() - version.modified;
    const Duration quiet = version.inode == version_->inode ? kQuietWhenRewritten : kQuietWhenRenamed;
    return version.size > 0 && std::chrono::abs(age) >= quiet;
  }

  void reload_if_changed() {
    const std::optional<FileVersion> version = version_of(options_.path);
    if (!version || version == version_ || !is_finished(*version)) return;
    try {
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

  TableOptions options_;
  Warn warn_;
  std::optional<FileVersion> version_;  // The last one that was tried.
  std::shared_ptr<const Table> table_;
  bool watching_ = false;
  ProcessingTime next_check_;
  std::uint64_t reloads_ = 0;
  Buffer scratch_;
};

}  // namespace

std::unique_ptr<Lookup> open_table(const TableOptions& options, Warn warn) {
  try {
    return std::make_unique<TableLookup>(options, std::move(warn));
  } catch (const TableTooLarge&) {
    throw;
  } catch (const Failure& failure) {
    throw UsageError{fmt::format("--table: {}", failure.what())};
  }
}

}  // namespace ep::lookup

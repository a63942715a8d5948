#include "connect/sink/layouts.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "connect/sink/csv_layout.hpp"
#include "connect/sink/table_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/list.hpp"
#include "core/base/size.hpp"

namespace ep::formats {
namespace {

// Enough for a header. Empty unless `path` is a regular file.
std::string read_start(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  std::string text(std::min(static_cast<std::size_t>(status.st_size), 4 * kMiB), '\0');
  text.resize(io::File::open_input(path).read_at(0, text));
  return text;
}

}  // namespace

std::vector<std::string> parse_columns(std::string_view list) {
  std::vector<std::string> names;
  for (std::string_view name : split_list(list)) {
    if (name.empty()) throw UsageError{"--columns: a name is missing"};
    if (name.size() > 1 && name.starts_with('`') && name.ends_with('`')) {
      name = name.substr(1, name.size() - 2);
    }
    names.emplace_back(name);
  }
  return names;
}

std::unique_ptr<run::Layout> make_layout(OutputFormat format, const std::vector<std::string>& columns,
                                         const run::FileTarget::Options& file) {
  if (format == OutputFormat::kJsonLines) {
    if (!columns.empty())
      throw UsageError{"--columns needs --format csv or table; for JSON, use ep-transform --keep"};
    return nullptr;
  }
  if (format == OutputFormat::kTable) return std::make_unique<TableLayout>(columns);
  return std::make_unique<CsvLayout>(CsvLayout::Options{
      .columns = columns,
      .existing = file.append ? read_start(file.path) : "",
      .for_terminal = io::names_stdout(file.path) && isatty(io::standard_streams().output) == 1});
}

}  // namespace ep::formats

#include "connect/sink/layouts.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "connect/sink/csv_layout.hpp"
#include "connect/sink/csv_text.hpp"
#include "connect/sink/table_layout.hpp"
#include "core/base/error.hpp"
#include "core/base/list.hpp"

namespace ep::sink {
namespace {

std::vector<std::string> existing_header(const FileTarget::Options& file) {
  const std::optional<struct stat> status = io::status_of(file.path, -1);
  if (!file.append || !status || !S_ISREG(status->st_mode)) return {};
  return read_last_csv_header(io::File::open_input(file.path));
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

std::unique_ptr<Layout> make_layout(OutputFormat format, const std::vector<std::string>& columns,
                                    const FileTarget::Options& file) {
  if (format == OutputFormat::kJsonLines) {
    if (!columns.empty())
      throw UsageError{"--columns needs --format csv or table; for JSON, use ep-transform --keep"};
    return nullptr;
  }
  if (format == OutputFormat::kTable) return std::make_unique<TableLayout>(columns);
  return std::make_unique<CsvLayout>(CsvLayout::Options{
      .columns = columns,
      .existing = existing_header(file),
      .for_terminal = io::names_stdout(file.path) && isatty(io::standard_streams().output) == 1});
}

}  // namespace ep::sink

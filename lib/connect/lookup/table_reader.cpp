#include "connect/lookup/table_reader.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>

#include "connect/formats/file_reader.hpp"
#include "connect/formats/table/layout.hpp"
#include "connect/io/file.hpp"
#include "connect/io/signals.hpp"
#include "connect/source/events/event_maker.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"
#include "core/stream/reserved.hpp"

namespace ep::lookup {
namespace {

// The bytes of a file or a pipe. It waits for them, unless the user stops the tool.
class TableBytes final : public formats::ByteSource {
 public:
  explicit TableBytes(const std::string& path) : file_(io::File::open_input(path)) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    std::array<pollfd, 2> watched{
        {{.fd = file_.descriptor(), .events = POLLIN}, {.fd = io::stop_descriptor(), .events = POLLIN}}};
    ::poll(watched.data(), watched.size(), -1);
    if (io::stop_requested()) throw Failure{fmt::format("stopped while reading {}", file_.name())};
    return watched[0].revents != 0 ? std::optional{file_.read(into)} : std::nullopt;
  }

 private:
  io::File file_;
};

// A table may be a stream, as in `--table <(ep-source ...)`. It is whole only if that ends complete.
bool is_whole_after(const Control& control) {
  return control.kind == Control::Kind::kEnd && control.ending == Ending::kComplete && control.lost == 0;
}

json::Slot add_column(json::Projection& projection, const json::Path& column) {
  std::vector<std::string> names;
  for (const json::Step& step : column) names.push_back(step.name);
  return projection.add(names);
}

std::string describe_absent_column(std::string_view table, const json::Path& column,
                                   std::string_view first_row) {
  std::vector<std::string> names;
  for (const json::Member& member : json::Members{first_row}) names.push_back(json::unquote(member.key));
  const std::string wanted = json::to_string(column);
  const std::optional<std::string> meant = nearest(wanted, names);
  return fmt::format("{} has no column {}; {}", table, printable(wanted),
                     meant ? "did you mean " + printable(json::to_string({{.name = *meant}})) + '?'
                           : "its first row is " + excerpt(first_row));
}

// A list of one column has no delimiter by which to detect it, so its name has to tell.
std::string table_format(const TableOptions& options) {
  const bool is_named_csv = to_lower(options.path).ends_with(".csv");
  return options.format.empty() && is_named_csv ? "csv" : options.format;
}

// Finds the keys in rows, and notices a key column that no row has.
class KeyColumns {
 public:
  explicit KeyColumns(const std::vector<json::Path>& paths) {
    columns_.reserve(paths.size());
    for (const json::Path& path : paths) columns_.push_back({path, add_column(projection_, path)});
  }

  // The values die with `row`, and at the next call.
  std::span<const Value> of(std::string_view row) {
    if (first_row_.empty()) first_row_ = row;
    projection_.scan(row, fields_);
    values_.clear();
    for (Column& column : columns_) {
      column.has_occurred = column.has_occurred || !fields_[column.slot].empty();
      values_.push_back(Value::json(fields_[column.slot]));
    }
    return values_;
  }

  void require_all(std::string_view table) const {
    for (const Column& column : columns_) {
      if (column.has_occurred || first_row_.empty()) continue;
      throw Failure{describe_absent_column(table, column.path, first_row_)};
    }
  }

  // For a table without rows. An error page of one line reads as such a header.
  void require_in_header(std::string_view table, const formats::TableLayout& layout) const {
    for (const Column& column : columns_) {
      const auto names_it = [&](const formats::TableLayout::Column& other) {
        return other.name == column.path.front().name || other.name == json::to_string(column.path);
      };
      if (std::ranges::any_of(layout.columns, names_it)) continue;
      throw Failure{fmt::format("{} has no column {}; its only line is {}", table,
                                printable(json::to_string(column.path)), excerpt(layout.header))};
    }
  }

 private:
  struct Column {
    json::Path path;
    json::Slot slot = 0;
    bool has_occurred = false;
  };

  json::Projection projection_;
  std::vector<Column> columns_;
  std::string first_row_;
  json::Fields fields_;
  std::vector<Value> values_;
};

}  // namespace

void read_table(const TableOptions& options, const std::function<void(Row, std::span<const Value>)>& take) {
  const std::string name = printable(options.path);
  const source::EventOptions event_options{
      .find_time = false,
      .language = options.language,
      .reading = {.format = table_format(options), .limits = options.limits, .encoding = options.encoding},
      .payload = {.limits = options.limits},
      .limits = options.limits};
  source::EventMaker maker{event_options};
  maker.begin("", [](std::string_view /*note*/) {});
  formats::FileReader reader{std::make_unique<TableBytes>(options.path), options.path, event_options.reading};
  KeyColumns keys{options.key_columns};
  Buffer unprotected;

  formats::Message message;
  std::uint64_t records = 0;
  bool is_whole = true;
  for (formats::Status status{}; (status = reader.next(message)) != formats::Status::kEnd;) {
    if (status == formats::Status::kWait) continue;
    if (message.control != nullptr) {
      is_whole = is_whole_after(*message.control);
      continue;
    }
    ++records;
    const std::uint64_t line = message.line > 0 ? message.line : records;
    try {
      for (const Event* event = maker.make(message); event != nullptr;
           event = maker.has_more() ? maker.make_next(message) : nullptr) {
        // With U+FFFD in place of a letter, a key would never be found, and a name would be added wrongly.
        if (maker.invalid_bytes() > 0)
          throw RecordError{"it is not UTF-8; give its --encoding, such as latin1"};
        const std::string_view object = restore_reserved_keys(event->object, unprotected);
        take({object, line}, keys.of(object));
      }
    } catch (const RecordError& error) {
      throw Failure{fmt::format("{}, line {}: {}", name, line, error.what())};
    }
  }
  if (!is_whole) throw Failure{fmt::format("{} is a stream that was cut, or has lost records", name)};
  keys.require_all(name);
  if (records == 0 && reader.table() != nullptr && !reader.table()->columns.empty())
    keys.require_in_header(name, *reader.table());
}

}  // namespace ep::lookup

#include "connect/sink/csv_layout.hpp"

#include <algorithm>

#include "connect/sink/csv_text.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"
#include "core/json/text.hpp"

namespace ep::sink {
namespace {

constexpr std::size_t kMostHeldInMemory = kMiB;
// If events keep bringing new properties, the columns start afresh rather than grow for ever. The first limit
// is that of spreadsheets. The second is lower because each new property then costs a whole header.
constexpr std::size_t kMostColumnsWhileHolding = 16'384;
constexpr std::size_t kMostColumnsWhileFlowing = 256;

bool is_foreign(const std::vector<std::string>& header) {
  const auto is_text = [](std::string_view name) { return utf8::is_valid(name); };
  if (!header.empty() && (header.front().starts_with('{') || !std::ranges::all_of(header, is_text)))
    return true;
  if (header.size() == 1) return header.front().find_first_of(";\t|") != std::string::npos;
  return header.size() > 1 && std::all_of(header.begin() + 1, header.end(),
                                          [](std::string_view name) { return name.starts_with(' '); });
}

}  // namespace

CsvLayout::CsvLayout(const Options& options)
    : for_terminal_(options.for_terminal),
      columns_(options.existing.empty() ? options.columns : options.existing, !options.columns.empty()),
      has_foreign_header_(is_foreign(options.existing)),
      has_written_(!options.existing.empty()),
      is_header_new_(columns_.are_chosen() && !has_written_),
      is_holding_(!columns_.are_chosen()) {
  if (columns_.are_chosen() && columns_.names() != options.columns) {
    throw UsageError{"--columns differs from the header of the file that is appended to"};
  }
}

void CsvLayout::append(const Output& out, const Event& event) {
  const std::string_view object = event.object;
  std::span<const std::string_view> cells = columns_.spread(object);
  if (columns_.missing() > 0 && !columns_.are_chosen()) {
    add_columns(out, object);
    cells = columns_.spread(object);
  }
  if (is_holding_) return hold(cells);
  write_header_if_new(out.buffer);
  const std::size_t start = out.buffer.size();
  append_cells(out.buffer, cells);
  end_row(out.buffer, cells.size(), out.buffer.size() == start);
}

void CsvLayout::add_columns(const Output& out, std::string_view object) {
  if (has_foreign_header_) {
    throw Failure{
        "the file that is appended to is not CSV in UTF-8, or has another delimiter, or spaces after its "
        "commas, so ep-sink cannot continue it"};
  }
  if (columns_.size() >= (is_holding_ ? kMostColumnsWhileHolding : kMostColumnsWhileFlowing)) {
    release(out);
    columns_ = Columns{};
    columns_.spread(object);
  }
  columns_.add_missing();
  is_header_new_ = true;
}

void CsvLayout::hold(std::span<const std::string_view> cells) {
  row_.clear();
  append_cells(row_, cells);
  held_.number(cells.size());
  held_.text(row_.view());
  if (held_.bytes().size() >= kMostHeldInMemory) spill();
}

void CsvLayout::spill() {
  if (!held_.bytes().empty()) log_->append(held_.bytes());
  held_.buffer().clear();
}

// Rows without any property stay held, since no header can stand above them.
void CsvLayout::release(const Output& out) {
  if (columns_.size() == 0) return;
  write_header_if_new(out.buffer);
  if (!std::exchange(is_holding_, false)) return;
  log_->replay([&](std::string_view rows) {
    write_held(out.buffer, rows);
    out.drain();
  });
  write_held(out.buffer, held_.bytes());
  held_ = {};
  log_->start_segment();
  log_->drop_earlier_segments();
}

void CsvLayout::write_held(Buffer& out, std::string_view rows) const {
  for (StateReader in{rows}; !in.at_end();) {
    const std::size_t cells = in.index(columns_.size() + 1);
    const std::string_view row = in.text();
    out.append(row);
    end_row(out, cells, row.empty());
  }
}

void CsvLayout::write_header_if_new(Buffer& out) {
  if (!std::exchange(is_header_new_, false)) return;
  if (std::exchange(has_written_, true)) out.push_back('\n');
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (i > 0) out.push_back(',');
    append_text(out, columns_.names()[i]);
  }
  out.push_back('\n');
}

void CsvLayout::append_cells(Buffer& out, std::span<const std::string_view> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out.push_back(',');
    switch (json::kind_of(cells[i])) {
      case json::Kind::kMissing:
      case json::Kind::kNull: break;
      case json::Kind::kBoolean:
      case json::Kind::kNumber: out.append(cells[i]); break;
      case json::Kind::kString: append_text(out, json::unquote(cells[i], text_)); break;
      case json::Kind::kArray:
      case json::Kind::kObject: append_text(out, cells[i]); break;
    }
  }
}

// Adds empty cells for the columns that came after the row.
void CsvLayout::end_row(Buffer& out, std::size_t cells, bool is_blank) const {
  for (std::size_t i = std::max<std::size_t>(cells, 1); i < columns_.size(); ++i) out.push_back(',');
  // Readers skip a blank line, so the row would be lost.
  if (is_blank && columns_.size() == 1) out.append(R"("")");
  out.push_back('\n');
}

void CsvLayout::append_text(Buffer& out, std::string_view text) const {
  if (for_terminal_) {
    append_csv_text(out, printable(text));
  } else {
    append_csv_text(out, text);
  }
}

void CsvLayout::save(StateWriter& out) {
  spill();
  out.flag(has_written_);
  columns_.save(out);
  out.flag(is_header_new_);
  out.flag(is_holding_);
}

void CsvLayout::restore(StateReader& in) {
  has_written_ = in.flag();
  columns_.restore(in);
  if (in.version() > 1) {
    is_header_new_ = in.flag();
    is_holding_ = in.flag();
    return;
  }
  is_header_new_ = !has_written_ && columns_.size() > 0;
  is_holding_ = !has_written_ && !columns_.are_chosen();
  for (std::size_t rows = in.count(); rows > 0; --rows) hold(columns_.spread(in.text()));
}

}  // namespace ep::sink

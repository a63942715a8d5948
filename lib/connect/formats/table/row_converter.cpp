#include "connect/formats/table/row_converter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "connect/formats/registry.hpp"
#include "connect/formats/table/decimal.hpp"
#include "core/base/error.hpp"
#include "core/base/simd.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kCopyStep = 32;

// Finds the bytes that end a run of text which JSON can hold as it is. The delimiter counts as one.
class Stops {
 public:
  // A window of delimiters follows the row.
  Stops(const char* row, char delimiter) : row_(row), delimiter_(delimiter) { load(0); }

  std::size_t first_from(std::size_t at) {
    for (;; at = window_ + kWindow) {
      if (at - window_ >= kWindow) load(at);
      if (const Mask ahead = stops_ >> (at - window_); ahead != 0) return at + first_bit(ahead);
    }
  }

 private:
  void load(std::size_t at) {
    const simd::Portable bytes{row_ + at};
    stops_ = bytes.equal(delimiter_) | bytes.equal('"') | bytes.equal('\\') | ~bytes.between(' ', '~');
    window_ = at;
  }

  const char* row_;
  char delimiter_;
  std::size_t window_ = 0;
  Mask stops_ = 0;
};

// Reads and writes up to kCopyStep bytes too many, which is much quicker than a call of memcpy().
char* copy_in_steps(char* to, const char* from, std::size_t size) {
  std::memcpy(to, from, kCopyStep);
  if (size > kCopyStep) [[unlikely]] {
    std::memcpy(to, from, size);
  }
  return to + size;
}

}  // namespace

RowConverter::RowConverter(const TableLayout& layout, const ReadOptions& options)
    : Converter({.format = layout.delimiter == '\t' ? kTsv.name : kCsv.name, .is_table = true}),
      delimiter_(layout.delimiter),
      is_padded_(layout.is_padded),
      has_header_(!layout.header.empty()) {
  for (const auto& [name, decimal_mark] : layout.columns) {
    Column column{.name = name.empty() ? default_column_name(columns_.size()) : name,
                  .decimal_mark = decimal_mark,
                  .is_named = !name.empty()};
    column.key = key_for(column.name);
    column.key_size = column.key.size();
    column.key.append(kCopyStep, ' ');
    column.is_text = std::ranges::count(options.text_columns, column.name) > 0;
    column.is_ordinary = column.is_named && !column.is_text && !is_padded_;
    has_underscore_ = has_underscore_ || name.starts_with('_');
    columns_.push_back(std::move(column));
  }
}

[[gnu::flatten]] Converter::Result RowConverter::convert(std::string_view record, ObjectWriter& out) const {
  const char* const row = out.padded(record, delimiter_, 2 * kWindow);
  Stops stops{row, delimiter_};
  out.begin();
  std::size_t at = 0;
  for (const Column& column : columns_) {
    if (at > record.size()) [[unlikely]] {
      add_any_cell(column, {}, out);
      continue;
    }
    // Most cells have nothing that needs a second look, whether or not they are in quotes.
    const std::size_t quotes = row[at] == '"' ? 1 : 0;
    const std::size_t end = stops.first_from(at + quotes);
    const bool is_plain = row[end + quotes] == delimiter_ && (quotes == 0 || row[end] == '"');
    if (is_plain && add_plain_cell(column, {row + at + quotes, row + end}, out.json())) [[likely]] {
      at = end + quotes + 1;
    } else {
      add_any_cell(column, take_cell(record, at, delimiter_), out);
    }
  }
  if (at < record.size()) check_surplus(record, at);
  return {.object = out.finish(), .is_checked = !has_underscore_};
}

// `cell` needs no escapes, and is followed by padding. Returns false if it needs add_any_cell().
inline bool RowConverter::add_plain_cell(const Column& column, std::string_view cell, Buffer& json) {
  if (!column.is_ordinary) return false;
  const bool may_be_number = !cell.empty() && cell.front() <= '9';
  if (may_be_number &&
      (cell.front() == ' ' || cell.back() == ' ' || column.decimal_mark != DecimalMark::kPoint)) {
    return false;
  }
  const std::string_view literal = literal_of(cell);
  char* const begin = json.room(column.key_size + cell.size() + (2 * kCopyStep));
  char* to = copy_in_steps(begin, column.key.data(), column.key_size);
  if (literal.empty()) {
    *to++ = '"';
    to = copy_in_steps(to, cell.data(), cell.size());
    *to++ = '"';
  } else {
    to = may_be_number ? copy_in_steps(to, cell.data(), cell.size()) : std::ranges::copy(literal, to).out;
  }
  json.commit(static_cast<std::size_t>(to - begin));
  return true;
}

[[gnu::noinline]] void RowConverter::add_any_cell(const Column& column, const Cell& cell,
                                                  ObjectWriter& out) const {
  // Many programs write TSV with no quoting at all.
  if (cell.is_unclosed && delimiter_ != '\t') {
    throw RecordError{fmt::format("the quote that opens the cell of {} is not closed", excerpt(column.name))};
  }
  const std::string_view key{column.key.data(), column.key_size};
  const std::string_view bare = cell.is_quoted ? cell.raw : trim(cell.raw);
  if (bare.empty() && !column.is_named) return;
  if (!column.is_text) {
    std::string_view literal = with_decimal_point(bare, column.decimal_mark, out.scratch());
    if (literal.empty()) literal = literal_of(bare);
    if (!literal.empty()) return out.add_json(key, literal);
  }
  out.add_optional_string(key, is_padded_ && !cell.is_quoted ? bare : cell.text(out.scratch()));
}

[[gnu::noinline]] void RowConverter::check_surplus(std::string_view record, std::size_t at) const {
  std::size_t count = columns_.size();
  bool is_empty = true;
  for (; at <= record.size(); ++count)
    is_empty = trim(take_cell(record, at, delimiter_).raw).empty() && is_empty;
  if (is_empty) return;
  throw RecordError{
      fmt::format("the row has {} cells, but the table has {}", count, count_of(columns_.size(), "column"))};
}

[[gnu::flatten]] std::string_view RowConverter::peek_property(std::string_view record,
                                                              std::string_view name) const {
  std::size_t at = 0;
  for (const Column& column : columns_) {
    if (at > record.size()) break;
    const Cell cell = take_cell(record, at, delimiter_);
    if (column.name != name) continue;
    const bool may_change =
        column.decimal_mark != DecimalMark::kPoint && cell.raw.find(':') == std::string_view::npos;
    return may_change ? "" : cell.raw;
  }
  return {};
}

std::vector<std::string> RowConverter::arguments() const {
  if (has_header_) return Converter::arguments();
  std::vector<std::string_view> names;
  names.reserve(columns_.size());
  for (const Column& column : columns_) names.emplace_back(column.name);
  return {"--columns", fmt::format("{}", fmt::join(names, ","))};
}

}  // namespace ep::formats

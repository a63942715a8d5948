#include "operators/detect/pattern/row_layout.hpp"

#include <algorithm>

#include "core/json/text.hpp"
#include "core/stream/reserved.hpp"
#include "operators/detect/pattern/names.hpp"
#include "sql/value/convert.hpp"

namespace ep::pattern {

std::string_view take_cell(std::string_view& row) {
  const std::string_view cell = row.substr(0, row.find('\n'));
  row.remove_prefix(std::min(cell.size() + 1, row.size()));
  return cell;
}

std::string_view skip_columns(std::string_view row, std::size_t columns) {
  for (; columns > 0 && !row.empty(); --columns) take_cell(row);
  return row;
}

std::string_view cell_of(std::string_view row, std::size_t column) {
  row = skip_columns(row, column);
  return take_cell(row);
}

void EventRows::save(StateWriter& out) const {
  for (const std::string* row : {&own, &offered, &previous, &selected}) out.text(*row);
}

void EventRows::restore(StateReader& in) {
  for (std::string* row : {&own, &offered, &previous, &selected}) *row = in.text();
}

Value RowLayout::Reader::operator()(std::string_view row) const {
  const std::string_view text = cell_of(row, column);
  // `_ep.time` is the one property that is more than its JSON.
  if (is_timestamp(type.id) && !text.empty()) return parse_temporal(json::unquote(text)).value_or(Value{});
  return Value::json(text);
}

RowLayout::Reader RowLayout::add(const sql::Compiler& compiler, std::string_view text,
                                 const sql::Node& property, std::size_t skipped, TermSet terms) {
  if (property.names.size() == skipped) return add_whole_event(terms);
  const sql::Node rest = without_first_names(property, skipped);
  const std::size_t column = find_or_add(rest.names, terms);
  columns_[column].source = compiler.expression(kLabel, text, rest);
  return {column, columns_[column].source->type()};
}

RowLayout::Reader RowLayout::add_whole_event(TermSet terms) { return {find_or_add({}, terms), {}}; }

std::size_t RowLayout::find_or_add(std::vector<std::string> names, TermSet terms) {
  terms_ |= terms;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].names == names && columns_[i].terms == terms) return i;
  }
  columns_.push_back({std::move(names), terms, {}});
  return columns_.size() - 1;
}

void RowLayout::extract(const Event& event, TermSet terms, std::string& row) const {
  row.clear();
  if ((terms & terms_) == 0) return;
  for (const Column& column : columns_) {
    if ((column.terms & terms) != 0) row += text_of(column, event);
    row += '\n';
  }
}

std::string_view RowLayout::text_of(const Column& column, const Event& event) const {
  if (!column.source) return restore_reserved_keys(event.object, scratch_);
  if (const auto slot = column.source->slot()) return (*event.fields)[*slot];
  scratch_.clear();
  column.source->append_json(scratch_, event);
  return scratch_.view();
}

}  // namespace ep::pattern

#include "connect/sink/chart_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "connect/sink/terminal_text.hpp"
#include "core/base/error.hpp"
#include "core/base/size.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::sink {
namespace {

constexpr std::string_view kWindow = "windowStart";
constexpr std::string_view kBetweenCells = "  ";
constexpr std::size_t kMostDefaultLabels = 4;
constexpr std::size_t kNarrowestLabel = 8;
constexpr std::size_t kWidestCell = 60;
constexpr std::size_t kNarrowestBar = 10;
constexpr std::size_t kHeldBytes = 4 * kMiB;

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && std::isfinite(number) ? std::optional{number}
                                                                            : std::nullopt;
}

// Money often comes in quotes. With fewer than two decimals it is more probably a code or a version.
bool is_quoted_amount(std::string_view json) {
  if (json::kind_of(json) != json::Kind::kString) return false;
  const std::string_view text = json.substr(1, json.size() - 2);
  const std::size_t point = text.find('.');
  return point != std::string_view::npos && text.size() - point > 2 && number_in(text);
}

// The results of a window have their keys first and their aggregates last, and a key may be a number too.
std::vector<std::string> default_columns(std::string_view object) {
  std::vector<std::string> names;
  std::optional<std::size_t> value_index;
  for (const json::Member& member : json::distinct_members(object)) {
    std::string name = json::unquote(member.key);
    if (name == kWindow || name == "windowEnd" || name == "incomplete" || name == "rank") continue;
    const json::Kind kind = json::kind_of(member.value);
    if (kind == json::Kind::kNumber || kind == json::Kind::kNull || is_quoted_amount(member.value))
      value_index = names.size();
    names.push_back(std::move(name));
  }
  if (!value_index) {
    throw RecordError{"there is no number to draw; count with ep-aggregate, or name one with --columns"};
  }
  std::string value = std::move(names[*value_index]);
  names.erase(names.begin() + static_cast<std::ptrdiff_t>(*value_index));
  names.resize(std::min(names.size(), kMostDefaultLabels));
  if (!json::find_member(object, kWindow).empty()) names.emplace(names.begin(), kWindow);
  names.push_back(std::move(value));
  return names;
}

// An average has seventeen digits, of which a reader wants a few. An integer may be an id, and keeps them
// all.
std::string rounded(std::string_view text) {
  const std::optional<double> number = number_in(text);
  if (!number || text.find_first_of(".eE") == std::string_view::npos) return std::string{text};
  const double size = std::abs(*number);
  return size == 0 || (size >= 0.1 && size < 1e15) ? fmt::format("{:.2f}", *number)
                                                   : fmt::format("{:.3g}", *number);
}

// The labels are aligned on the left, and the value on the right.
void append_chart_cells(Buffer& out, std::span<const std::string> cells,
                        std::span<const std::size_t> widths) {
  Buffer shown;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    shown.clear();
    const std::size_t padding = widths[i] - append_fitted(shown, cells[i], widths[i]);
    const bool is_value = i + 1 == cells.size();
    append_repeated(out, " ", is_value ? padding : 0);
    out.append(shown.view());
    append_repeated(out, " ", is_value ? 0 : padding);
    out.append(kBetweenCells);
  }
}

std::size_t total_width(std::span<const std::size_t> widths) {
  return std::accumulate(widths.begin(), widths.end(), widths.size() * kBetweenCells.size());
}

void end_chart_line(Buffer& out) {
  while (!out.empty() && out.back() == ' ') out.truncate(out.size() - 1);
  out.push_back('\n');
}

}  // namespace

void ChartLayout::append(const Output& out, const Event& event) {
  if (columns_.size() == 0) columns_ = Columns{default_columns(event.object)};
  row_of(event.object);  // This rejects a bad event now, and settles the digits of the windows.
  held_bytes_ += held_.emplace_back(event.object).size();
  if (held_bytes_ >= kHeldBytes) release(out);
}

ChartLayout::Row ChartLayout::header() const {
  Row row{.cells = columns_.names()};
  std::ranges::replace(row.cells, kWindow, "window (UTC)");
  return row;
}

ChartLayout::Row ChartLayout::row_of(std::string_view object) {
  Row row;
  const std::span<const std::string_view> cells = columns_.spread(object);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const bool is_string = json::kind_of(cells[i]) == json::Kind::kString;
    const std::string text = is_string ? json::unquote(cells[i]) : std::string{cells[i]};
    if (i + 1 == cells.size()) row.value = number_in(text);
    const auto window = columns_.names()[i] == kWindow ? windows_.label(object) : std::nullopt;
    row.cells.push_back(window.value_or(is_string ? text : rounded(text)));
  }
  return row;
}

void ChartLayout::widen(const Row& row) {
  widths_.resize(row.cells.size(), 1);
  Buffer shown;
  for (std::size_t i = 0; i < widths_.size(); ++i) {
    widths_[i] = std::clamp(append_shown(shown, row.cells[i]), widths_[i], kWidestCell);
  }
}

// Returns whether the held rows need a header of their own.
bool ChartLayout::make_room_for_held() {
  const std::vector<std::size_t> before = fitted_widths();
  widen(header());
  double least = 0;
  double greatest = 0;
  for (const std::string& object : held_) {
    const Row row = row_of(object);
    widen(row);
    least = std::min(least, row.value.value_or(0));
    greatest = std::max(greatest, row.value.value_or(0));
  }
  return scale_.cover(least, greatest) || fitted_widths() != before;
}

// The widest labels give way until the bars have a quarter of the line. A window is never cut.
std::vector<std::size_t> ChartLayout::fitted_widths() const {
  std::vector<std::size_t> widths = widths_;
  while (total_width(widths) > width_ - width_ / 4) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
      const bool may_shrink = columns_.names()[i] != kWindow && widths[i] > kNarrowestLabel;
      if (may_shrink && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

void ChartLayout::release(const Output& out) {
  if (held_.empty()) return;
  const bool is_first_page = widths_.empty();
  const bool needs_header = make_room_for_held();
  const std::vector<std::size_t> widths = fitted_widths();
  const std::size_t bar_width = std::max(width_ - std::min(total_width(widths), width_), kNarrowestBar);
  if (needs_header) {
    if (!is_first_page) out.buffer.push_back('\n');
    append_chart_cells(out.buffer, header().cells, widths);
    scale_.append_axis(out.buffer, bar_width);
    end_chart_line(out.buffer);
  }
  const bool starts_with_window = columns_.size() > 1 && columns_.names().front() == kWindow;
  std::string window_above;
  for (const std::string& object : held_) {
    Row row = row_of(object);
    const bool repeats_window = starts_with_window && row.cells.front() == window_above;
    window_above = row.cells.front();
    if (repeats_window) row.cells.front().clear();
    append_chart_cells(out.buffer, row.cells, widths);
    if (row.value) scale_.append_bar(out.buffer, *row.value, bar_width);
    if (json::find_member(object, "incomplete") == "true") out.buffer.append(" (incomplete)");
    end_chart_line(out.buffer);
    out.drain();
  }
  held_.clear();
  held_bytes_ = 0;
}

void ChartLayout::save(StateWriter& out) {
  columns_.save(out);
  out.flag(!widths_.empty());
  for (const std::size_t width : widths_) out.number(width);
  scale_.save(out);
  windows_.save(out);
  out.number(held_.size());
  for (const std::string& object : held_) out.text(object);
}

void ChartLayout::restore(StateReader& in) {
  columns_.restore(in);
  widths_.resize(in.flag() ? columns_.size() : 0);
  for (std::size_t& width : widths_) width = std::max<std::size_t>(in.index(kWidestCell + 1), 1);
  scale_.restore(in);
  windows_.restore(in);
  for (std::size_t rows = in.count(); rows > 0; --rows) held_bytes_ += held_.emplace_back(in.text()).size();
}

}  // namespace ep::sink

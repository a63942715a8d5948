#include "connect/sink/held_rows.hpp"

#include <algorithm>

#include "core/base/size.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::formats {
namespace {

constexpr std::size_t kMaxHeldBytes = 4 * kMiB;
constexpr std::size_t kMaxHeldCells = 1'000'000;

}  // namespace

Columns::Columns(const std::vector<std::string>& names) {
  for (const std::string& name : names) add(name);
}

void Columns::add(std::string_view name) {
  positions_[std::string{name}].push_back(names_.size());
  names_.emplace_back(name);
}

std::span<const std::string_view> Columns::spread(std::string_view object) {
  cells_.assign(size(), {});
  strays_.clear();
  std::size_t next = 0;  // Most events have their properties in the order of the columns.
  for (const json::Member& member : json::Members{object}) {
    const std::string_view name = json::unquote(member.key, name_);
    const std::size_t column =
        next < size() && cells_[next].empty() && names_[next] == name ? next : free_column(name);
    // A bad escape must reject its own event now, not break off a row or a whole batch of them later.
    if (json::kind_of(member.value) == json::Kind::kString) json::unquote(member.value, name_);
    if (column == size()) {
      strays_.push_back(member.key);
    } else {
      cells_[column] = member.value;
      next = column + 1;
    }
  }
  return cells_;
}

std::size_t Columns::free_column(std::string_view name) const {
  const auto found = positions_.find(name);
  if (found == positions_.end()) return size();
  for (const std::size_t column : found->second) {
    if (cells_[column].empty()) return column;
  }
  return size();
}

void Columns::add_strays() {
  for (const std::string_view key : strays_) add(json::unquote(key, name_));
}

void Columns::save(StateWriter& out) const {
  out.number(size());
  for (const std::string& name : names_) out.text(name);
}

void Columns::restore(StateReader& in) {
  *this = Columns{};
  for (std::size_t count = in.count(); count > 0; --count) add(in.text());
}

void HeldRows::add(std::string_view object) {
  text_.append(object);
  ends_.push_back(text_.size());
}

void HeldRows::clear() {
  text_.clear();
  ends_.clear();
}

std::string_view HeldRows::operator[](std::size_t row) const {
  const std::size_t begin = row == 0 ? 0 : ends_[row - 1];
  return text_.view().substr(begin, ends_[row] - begin);
}

bool HeldRows::is_full(std::size_t columns) const {
  return text_.size() >= kMaxHeldBytes || size() * columns >= kMaxHeldCells;
}

bool HeldRows::would_burst(std::size_t columns) const { return size() * columns > 8 * kMaxHeldCells; }

void HeldRows::save(StateWriter& out) const {
  out.number(size());
  for (std::size_t row = 0; row < size(); ++row) out.text((*this)[row]);
}

void HeldRows::restore(StateReader& in) {
  clear();
  for (std::size_t count = in.count(); count > 0; --count) add(in.text());
}

}  // namespace ep::formats

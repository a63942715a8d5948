#include "connect/sink/columns.hpp"

#include "core/base/text.hpp"
#include "core/json/text.hpp"
#include "core/json/walk.hpp"

namespace ep::sink {
namespace {

// Finds one name of a path. `items[1]` is the first of `items`, unless a member is called just that.
std::string_view find_step(std::string_view object, std::string_view name) {
  const std::string_view member = json::find_member(object, name);
  const std::size_t bracket = name.rfind('[');
  if (!member.empty() || bracket == std::string_view::npos || !name.ends_with(']')) return member;
  const std::optional<std::int64_t> index =
      parse_integer(name.substr(bracket + 1, name.size() - bracket - 2));
  if (!index) return {};
  const std::string_view array = find_step(object, name.substr(0, bracket));
  if (json::kind_of(array) != json::Kind::kArray) return {};
  for (std::int64_t position = 0; const std::string_view element : json::Elements{array}) {
    if (++position == index) return element;
  }
  return {};
}

}  // namespace

std::vector<std::string> path_of_column(std::string_view name) {
  std::vector<std::string> path{""};
  for (const char c : name) {
    if (c == '.') {
      path.emplace_back();
    } else {
      path.back().push_back(c);
    }
  }
  return path;
}

Columns::Columns(const std::vector<std::string>& names, bool are_chosen) : are_chosen_(are_chosen) {
  for (const std::string& name : names) add(name);
}

void Columns::add(std::string_view name) {
  const auto [first, is_new] = positions_.try_emplace(std::string{name}, size());
  if (!is_new) repeats_.emplace_back(size(), first->second);
  if (are_chosen_ && name.find_first_of(".[") != std::string_view::npos)
    paths_.emplace_back(size(), path_of_column(name));
  names_.emplace_back(name);
}

std::size_t Columns::find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? size() : found->second;
}

std::span<const std::string_view> Columns::spread(std::string_view object) {
  cells_.assign(size(), {});
  missing_.clear();
  std::size_t next = 0;  // Most events have their properties in the order of the columns.
  for (const json::Member& member : json::Members{object}) {
    const std::string_view name = json::unquote(member.key, name_);
    const std::size_t column = next < size() && repeats_.empty() && names_[next] == name ? next : find(name);
    // A bad escape must reject its own event now, not break off a row or a whole page of them later.
    if (json::kind_of(member.value) == json::Kind::kString) json::unquote(member.value, name_);
    if (column == size()) {
      missing_.push_back(member.key);
    } else {
      cells_[column] = member.value;
      next = column + 1;
    }
  }
  for (const auto& [column, path] : paths_) {
    if (!cells_[column].empty()) continue;
    std::string_view value = object;
    for (const std::string& name : path) value = find_step(value, name);
    if (json::kind_of(value) == json::Kind::kString) json::unquote(value, name_);
    cells_[column] = value;
  }
  for (const auto& [column, first] : repeats_) cells_[column] = cells_[first];
  return cells_;
}

void Columns::add_missing() {
  for (const std::string_view key : missing_) {
    if (const std::string_view name = json::unquote(key, name_); find(name) == size()) add(name);
  }
}

void Columns::save(StateWriter& out) const {
  out.number(size());
  for (const std::string& name : names_) out.text(name);
}

void Columns::restore(StateReader& in) {
  *this = Columns{{}, are_chosen_};
  for (std::size_t count = in.count(); count > 0; --count) add(in.text());
}

}  // namespace ep::sink

// Spreads events over named columns: one for each top-level property, in order of first appearance.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/base/hash.hpp"
#include "core/base/state.hpp"

namespace ep::sink {

// The names between the dots of a column such as "customer.name".
std::vector<std::string> path_of_column(std::string_view name);

class Columns {
 public:
  // With `are_chosen`, a path such as `items[1].sku` also finds a nested value, if no top-level one has that
  // name.
  explicit Columns(const std::vector<std::string>& names = {}, bool are_chosen = false);

  // Whether the user has named the columns, so that no others are to be added.
  bool are_chosen() const { return are_chosen_; }
  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }

  // The raw values of `object` by column, empty where it has none. They die at the next call. Of a repeated
  // key the last counts.
  std::span<const std::string_view> spread(std::string_view object);
  // How many members the last spread() found no column for.
  std::size_t missing() const { return missing_.size(); }
  void add_missing();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  void add(std::string_view name);
  std::size_t find(std::string_view name) const;

  std::vector<std::string> names_;
  TextMap<std::size_t> positions_;
  // Each is a column, and the earlier one of the same name.
  std::vector<std::pair<std::size_t, std::size_t>> repeats_;
  bool are_chosen_;
  std::vector<std::pair<std::size_t, std::vector<std::string>>> paths_;  // Of the nested columns.
  std::vector<std::string_view> cells_;
  std::vector<std::string_view> missing_;  // Raw keys.
  Buffer name_;
};

}  // namespace ep::sink

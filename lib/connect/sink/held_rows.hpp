// Events as rows under named columns. The first rows are held back, to learn what the columns are.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.hpp"
#include "core/base/hash.hpp"
#include "core/base/state.hpp"

namespace ep::formats {

// One for each top-level property, in order of first appearance. A name that an object has twice gets two.
class Columns {
 public:
  explicit Columns(const std::vector<std::string>& names = {});

  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }

  // The raw values of `object` by column, empty where it has none. They die at the next call.
  std::span<const std::string_view> spread(std::string_view object);
  // The raw keys that the last spread() found no column for.
  const std::vector<std::string_view>& strays() const { return strays_; }
  void add_strays();

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  void add(std::string_view name);
  std::size_t free_column(std::string_view name) const;

  std::vector<std::string> names_;
  TextMap<std::vector<std::size_t>> positions_;
  std::vector<std::string_view> cells_;
  std::vector<std::string_view> strays_;
  Buffer name_;
};

class HeldRows {
 public:
  void add(std::string_view object);
  void clear();
  bool empty() const { return ends_.empty(); }
  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t row) const;

  // Whether it is time to write them.
  bool is_full(std::size_t columns) const;
  // Whether they would take far too much memory once written with so many columns.
  bool would_burst(std::size_t columns) const;

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  Buffer text_;
  std::vector<std::size_t> ends_;
};

}  // namespace ep::formats

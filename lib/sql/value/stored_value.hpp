// A copy of a value that outlives the event it came from, with its exact type.
#pragma once

#include <string>

#include "core/base/prefetch.hpp"
#include "core/base/state.hpp"
#include "sql/value/value.hpp"

namespace ep {

class StoredValue {
 public:
  // NULL.
  StoredValue() = default;
  explicit StoredValue(Value value) { assign(value); }

  // `value` may be a view of this one.
  void assign(Value value);
  // Points into this object and `arena`. Dies when this object is assigned to, moved or destroyed.
  Value view(Arena& arena) const;
  bool is_null() const { return encoded_.empty(); }

  void prefetch() const { ep::prefetch(encoded_.data()); }

  friend void swap(StoredValue& a, StoredValue& b) noexcept { a.encoded_.swap(b.encoded_); }

  void save(StateWriter& out) const;
  void restore(StateReader& in);

 private:
  std::string encoded_;
};

// Writes what StoredValue::save() would, without a StoredValue in between. Throws RecordError past a limit.
void write_value(StateWriter& out, Value value);
// The result points into the bytes of `in`, and into `arena`.
Value read_value(StateReader& in, Arena& arena);

// A copy of `value` that lies wholly in `arena`.
Value copy_into(Arena& arena, Value value);

}  // namespace ep

// The rows of one version of a table's file, indexed by key or by network.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connect/lookup/table_reader.hpp"
#include "core/base/buffer.hpp"
#include "core/base/error.hpp"
#include "core/base/hash_index.hpp"
#include "core/base/state.hpp"
#include "sql/value/network.hpp"

namespace ep::lookup {

class TableTooLarge : public Failure {
 public:
  using Failure::Failure;
};

// It never changes, so threads may share it.
class Table {
 public:
  // Reads the file. `bytes_in_use` count against the limit too. Throws Failure.
  Table(const TableOptions& options, std::uint64_t bytes_in_use);

  // The row, or empty text if there is none.
  std::string_view find(std::span<const Value> values, Arena& arena, Buffer& scratch) const;

  std::size_t rows() const { return rows_; }
  std::uint64_t bytes() const;

 private:
  // An entry is encoded as a key, a row and its line. Entries lie back to back in blocks.
  struct Place {
    std::uint32_t block = 0;
    std::uint32_t offset = 0;
  };

  void add_keyed(Row row, std::span<const Value> values);
  void add_network(Row row, Value network);
  void insert(std::string_view key, Row row);
  void index_batch();
  void append_entry(std::string_view key, Row row);
  void refuse_if_different(Row known, Row row);
  HashIndex::Id find_entry(std::string_view key, std::uint32_t hash) const;
  StateReader read_entry(std::size_t id) const;
  Row row_of(std::size_t id) const;

  bool by_network_;
  std::vector<Buffer> blocks_;
  std::size_t block_bytes_ = 0;
  std::vector<Place> entries_;
  HashIndex index_;
  NetworkTable networks_;
  std::size_t rows_ = 0;

  // For use while the file is read.
  std::string name_;
  StateWriter batch_;  // Rows that are yet to be indexed.
  std::vector<std::uint32_t> batch_hashes_;
  Buffer key_;
  Buffer spelled_key_;
  StateWriter encoded_;
  Arena arena_;
};

}  // namespace ep::lookup

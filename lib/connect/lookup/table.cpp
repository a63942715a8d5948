#include "connect/lookup/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "sql/value/json.hpp"
#include "sql/value/key.hpp"
#include "sql/value/text.hpp"

namespace ep::lookup {
namespace {

constexpr std::size_t kSmallestBlock = 4 * kKiB;
constexpr std::size_t kLargestBlock = 4 * kMiB;
constexpr std::size_t kBatchBytes = 2 * kKiB;
constexpr std::size_t kRowShown = 300;

// A hash table that is at most half full, and doubles.
constexpr std::uint64_t hash_table_bytes(std::size_t items, std::size_t slot_bytes) {
  return std::bit_ceil(2 * items) * slot_bytes;
}

std::uint32_t short_hash(std::string_view key) { return static_cast<std::uint32_t>(hash_bytes(key)); }

// Returns false if a value is NULL.
bool make_key(Buffer& key, std::span<const Value> values, Arena& arena) {
  key.clear();
  for (const Value value : values) {
    if (value.is_null()) return false;
    append_key(key, value, arena);
  }
  return true;
}

std::optional<std::string_view> string_in(Value value, Arena& arena) {
  value = decode(value, arena);
  return value.type() == Type::kString ? std::optional{value.text()} : std::nullopt;
}

}  // namespace

Table::Table(const TableOptions& options, std::uint64_t bytes_in_use)
    : by_network_(options.by_network), name_(printable(options.path)) {
  read_table(options, [&](Row row, std::span<const Value> key) {
    arena_.reset();
    by_network_ ? add_network(row, key.front()) : add_keyed(row, key);
    ++rows_;
    if (bytes_in_use + bytes() <= options.max_bytes) return;
    throw TableTooLarge{
        fmt::format("{} takes more than --max-state {} after {}; raise that, or keep fewer columns with "
                    "--table <(ep-source FILE --keep COLUMN...)",
                    name_, format_size(options.max_bytes), count_of(rows_, "row"))};
  });
  index_batch();
}

std::string_view Table::find(std::span<const Value> values, Arena& arena, Buffer& scratch) const {
  if (by_network_) {
    const std::optional<std::string_view> text = string_in(values.front(), arena);
    const std::optional<Network> address = text ? Network::parse_endpoint(*text) : std::nullopt;
    const std::optional<std::size_t> id = address ? networks_.find(*address) : std::nullopt;
    return id ? row_of(*id).object : "";
  }
  if (!make_key(scratch, values, arena)) return {};
  const HashIndex::Id id = find_entry(scratch.view(), short_hash(scratch.view()));
  return id != HashIndex::kNone ? row_of(id).object : "";
}

std::uint64_t Table::bytes() const {
  const std::size_t slot = by_network_ ? 2 * sizeof(Network) : 2 * sizeof(HashIndex::Id);
  return block_bytes_ + (entries_.capacity() * sizeof(Place)) + hash_table_bytes(entries_.size(), slot);
}

// A cell such as 1.10 or 12E3 reads as a number, but may be a version or a code that events hold as a string.
// So its row is also filed under the cell's own spelling.
void Table::add_keyed(Row row, std::span<const Value> values) {
  if (!make_key(key_, values, arena_)) return;
  insert(key_.view(), row);
  if (std::ranges::none_of(values, is_raw_number)) return;
  spelled_key_.clear();
  for (const Value value : values) {
    append_key(spelled_key_, is_raw_number(value) ? Value::string(value.text()) : value, arena_);
  }
  if (spelled_key_.view() != key_.view()) insert(spelled_key_.view(), row);
}

void Table::add_network(Row row, Value network) {
  if (network.is_null()) return;
  const std::optional<std::string_view> text = string_in(network, arena_);
  const std::optional<Network> parsed = text ? Network::parse(trim(*text)) : std::nullopt;
  if (!parsed) throw RecordError{show(network) + " is no network, such as 192.0.2.0/24 or 2001:db8::/32"};
  if (const auto known = networks_.insert(*parsed, entries_.size()))
    return refuse_if_different(row_of(*known), row);
  append_entry({}, row);
}

// In a large table, each row's slot is a cache miss. Taken in batches, the misses overlap.
void Table::insert(std::string_view key, Row row) {
  batch_hashes_.push_back(short_hash(key));
  batch_.text(key);
  batch_.text(row.object);
  batch_.number(row.line);
  if (batch_.bytes().size() >= kBatchBytes) index_batch();
}

void Table::index_batch() {
  for (const std::uint32_t hash : batch_hashes_) index_.prefetch_slot(hash);
  StateReader in{batch_.bytes()};
  for (const std::uint32_t hash : batch_hashes_) {
    const std::string_view key = in.text();
    const Row row{in.text(), in.number()};
    if (const HashIndex::Id known = find_entry(key, hash); known != HashIndex::kNone) {
      refuse_if_different(row_of(known), row);
      continue;
    }
    index_.insert(hash, static_cast<HashIndex::Id>(entries_.size()));
    append_entry(key, row);
  }
  batch_.buffer().clear();
  batch_hashes_.clear();
}

void Table::append_entry(std::string_view key, Row row) {
  encoded_.buffer().clear();
  encoded_.text(key);
  encoded_.text(row.object);
  encoded_.number(row.line);
  const std::string_view entry = encoded_.bytes();
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < entry.size()) {
    blocks_.emplace_back().room(
        std::max(entry.size(), std::clamp(block_bytes_, kSmallestBlock, kLargestBlock)));
    block_bytes_ += blocks_.back().capacity();
  }
  entries_.push_back(
      {static_cast<std::uint32_t>(blocks_.size() - 1), static_cast<std::uint32_t>(blocks_.back().size())});
  blocks_.back().append(entry);
}

// Spacing and the order of members make no difference.
void Table::refuse_if_different(Row known, Row row) {
  const auto identity = [&](Row of) {
    Buffer bytes;
    append_key(bytes, Value::json(of.object), arena_, KeyForm::kTyped);
    return bytes.str();
  };
  if (known.object == row.object || identity(known) == identity(row)) return;
  throw Failure{fmt::format("{}, line {}: two different rows have one {}:\n  line {}: {}\n  line {}: {}",
                            name_, row.line, by_network_ ? "network" : "key", known.line,
                            excerpt(known.object, kRowShown), row.line, excerpt(row.object, kRowShown))};
}

HashIndex::Id Table::find_entry(std::string_view key, std::uint32_t hash) const {
  return index_.find(hash, [&](HashIndex::Id id) { return read_entry(id).text() == key; });
}

StateReader Table::read_entry(std::size_t id) const {
  return StateReader{blocks_[entries_[id].block].view().substr(entries_[id].offset)};
}

Row Table::row_of(std::size_t id) const {
  StateReader entry = read_entry(id);
  entry.text();
  return {entry.text(), entry.number()};
}

}  // namespace ep::lookup

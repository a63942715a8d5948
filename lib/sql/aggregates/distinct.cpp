#include "sql/aggregates/distinct.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"

namespace ep::aggregates {
namespace {

constexpr Pane kNoPane = std::numeric_limits<Pane>::min();

std::uint32_t short_hash(std::string_view key) { return static_cast<std::uint32_t>(hash_bytes(key)); }

}  // namespace

bool KeySet::append(const Sample& sample) {
  constexpr std::size_t kLeastUnsettled = 256;
  constexpr std::size_t kMostUnsettled = 4096;
  entries_.text(sample.key.text());
  write_value(entries_, sample.value);
  return entries().size() - settled_ >= std::clamp(settled_, kLeastUnsettled, kMostUnsettled);
}

std::string_view KeySet::settle() {
  const std::size_t first_new = settled_;
  const std::string_view all = entries();
  for (StateReader unsettled{all.substr(settled_)}; !unsettled.at_end();) {
    const char* const entry = unsettled.rest().data();
    const std::string_view key = unsettled.text();
    unsettled.text();
    const std::uint32_t hash = short_hash(key);
    const auto is_key = [&](HashIndex::Id offset) { return StateReader{all.substr(offset)}.text() == key; };
    if (offsets_.find(hash, is_key) != HashIndex::kNone) continue;
    if (settled_ >= HashIndex::kNone) {
      throw Failure{
          "the distinct values of one window take more than 4GiB; APPROX_COUNT_DISTINCT keeps none"};
    }
    offsets_.insert(hash, static_cast<HashIndex::Id>(settled_));
    const auto size = static_cast<std::size_t>(unsettled.rest().data() - entry);
    std::memmove(entries_.buffer().data() + settled_, entry, size);
    settled_ += size;
  }
  entries_.buffer().truncate(settled_);
  return entries().substr(first_new);
}

bool ExpiringKeySet::insert(const Sample& sample) {
  const std::string_view key = sample.key.text();
  const std::uint32_t hash = short_hash(key);
  HashIndex::Id id = index_.find(hash, [&](HashIndex::Id found) { return entries_[found].key == key; });
  const bool is_new = id == HashIndex::kNone;
  if (is_new) {
    if (unused_.empty()) {
      unused_.push_back(static_cast<HashIndex::Id>(entries_.size()));
      entries_.emplace_back();
    }
    id = unused_.back();
    unused_.pop_back();
    index_.insert(hash, id);
    entries_[id].key = key;
    entries_[id].value.assign(sample.value);
  } else if (entries_[id].last_pane >= sample.pane) {
    return false;
  }
  entries_[id].last_pane = sample.pane;
  expiries_.push(sample.pane, id);
  // This keeps the memory in proportion to the keys, however often each comes.
  constexpr std::size_t kSlack = 32;
  if (expiries_.size() > (2 * index_.size()) + kSlack) {
    expiries_.erase_if([&](const InPane<HashIndex::Id>& expiry) { return !is_current(expiry); });
  }
  return is_new;
}

void ExpiringKeySet::erase(HashIndex::Id id) {
  index_.erase(short_hash(entries_[id].key), id);
  entries_[id].last_pane = kNoPane;
  unused_.push_back(id);
}

void ExpiringKeySet::save(StateWriter& out) const {
  out.number(index_.size());
  expiries_.for_each([&](const InPane<HashIndex::Id>& expiry) {
    if (!is_current(expiry)) return;
    entries_[expiry.item].value.save(out);
    out.text(entries_[expiry.item].key);
    out.integer(expiry.pane);
  });
}

Sample ExpiringKeySet::read_saved(StateReader& in, Arena& arena) {
  const Sample sample{.value = read_value(in, arena), .key = Value::bytes(in.text()), .pane = in.integer()};
  if (sample.pane == kNoPane) StateReader::fail();
  return sample;
}

}  // namespace ep::aggregates

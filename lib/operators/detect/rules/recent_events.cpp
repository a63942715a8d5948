#include "operators/detect/rules/recent_events.hpp"

#include <cstring>

namespace ep::detect {

void RecentEvents::add(Rank rank, const TypedAs& typed, std::string_view content, const Catalog& catalog) {
  const Catalog::Type& type = catalog.types[typed.type];
  if ((typed.met & type.kept).none()) return;
  if (!empty() && size() == entries_.capacity()) {
    drop_before(rank.time, catalog);
    entries_.reserve(2 * size());
  }
  if (empty()) deadline_ = rank.time + type.retention;
  raise_to(needed_until_, rank.time + type.retention);
  types_.add(typed.type);
  entries_.push_back({rank, typed, contents_.size(), content.size()});
  contents_.append(content);
}

[[gnu::noinline]] void RecentEvents::drop_before(EventTime time, const Catalog& catalog) {
  types_ = {};
  // Usually all go, which spares a look at memory that has left the cache.
  if (needed_until_ < time) entries_.clear();
  std::size_t kept = 0;
  std::size_t kept_bytes = 0;
  for (const Entry& entry : entries_) {
    if (entry.rank.time + catalog.types[entry.typed.type].retention < time) continue;
    types_.add(entry.typed.type);
    if (entry.content_begin != kept_bytes) {
      std::memmove(contents_.data() + kept_bytes, contents_.data() + entry.content_begin, entry.content_size);
    }
    entries_[kept] = {entry.rank, entry.typed, kept_bytes, entry.content_size};
    kept_bytes += entries_[kept++].content_size;
  }
  entries_.resize(kept);
  contents_.truncate(kept_bytes);
  if (empty()) needed_until_ = kBeginningOfTime;
  deadline_ = empty() ? kEndOfTime : needed_until_;
}

}  // namespace ep::detect

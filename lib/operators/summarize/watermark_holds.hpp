// Keeps the output's watermark from passing results that are still to be written.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "core/base/prefetch.hpp"
#include "core/base/time.hpp"

namespace ep::operators {

// Holds at one time share a node, so hold at the input's watermark rather than at an event's own time.
class WatermarkHolds {
  using Counts = std::map<EventTime, std::size_t>;

 public:
  // Lets go when it is destroyed, which must be before its WatermarkHolds is.
  class Hold {
   public:
    Hold() = default;
    Hold(const Hold&) = delete;
    ~Hold() { release(); }

    std::optional<EventTime> time() const {
      return counts_ != nullptr ? std::optional{node_->first} : std::nullopt;
    }

    void set(WatermarkHolds& holds, EventTime time) {
      Counts& counts = holds.counts_;
      // Nearly always the newest, which a search of the tree would reach last.
      const bool is_newest = !counts.empty() && counts.rbegin()->first == time;
      const auto node = is_newest ? std::prev(counts.end()) : counts.try_emplace(counts.end(), time);
      ++node->second;
      release();
      counts_ = &counts;
      node_ = node;
    }

    void prefetch() const {
      if (counts_ != nullptr) ep::prefetch(&*node_);
    }

    void release() {
      if (counts_ != nullptr && --node_->second == 0) counts_->erase(node_);
      counts_ = nullptr;
    }

   private:
    Counts* counts_ = nullptr;
    Counts::iterator node_;
  };

  EventTime limit(EventTime watermark) const {
    return counts_.empty() ? watermark : std::min(watermark, counts_.begin()->first);
  }

 private:
  Counts counts_;
};

}  // namespace ep::operators

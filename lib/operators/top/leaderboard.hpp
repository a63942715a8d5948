// The best events of one key's window.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sql/aggregates/panes.hpp"

namespace ep::top {

struct Rules {
  std::uint64_t size = 0;
  bool ties = false;
  bool slides = false;
};

// Keeps the best of each pane, since no other event can ever be among the best of a window.
class Leaderboard {
 public:
  struct Entry {
    aggregates::Order order;
    std::string bytes;  // The score, and then the caller's data.
    std::size_t score_size = 0;

    std::string_view score() const { return {bytes.data(), score_size}; }
    std::string_view data() const { return std::string_view{bytes}.substr(score_size); }
  };

  // The lesser score is better, and then the earlier order.
  void add(std::string_view score, aggregates::Order order, std::string_view data, aggregates::Pane pane,
           const Rules& rules);
  void expire(aggregates::Pane first_kept);
  // Fills `best`, best first.
  void list(const Rules& rules, std::vector<const Entry*>& best) const;

  void save(StateWriter& out) const;
  void restore(StateReader& in, const Rules& rules);

 private:
  using Owned = std::unique_ptr<Entry>;

  struct IsBetter {
    template <typename Pointer>
    bool operator()(const Pointer& a, const Pointer& b) const {
      const int comparison = a->score().compare(b->score());
      return comparison != 0 ? comparison < 0 : a->order < b->order;
    }
  };

  struct Contenders {
    std::vector<Owned> heap;  // The worst is in front.
    std::vector<Owned> tied;  // With that one.

    template <typename Visit>
    void for_each(Visit visit) const {
      for (const Owned& entry : heap) visit(*entry);
      for (const Owned& entry : tied) visit(*entry);
    }
  };

  Owned make_room(Contenders& pane, const Rules& rules);

  aggregates::PaneQueue<Contenders> panes_;
  // If the window slides: the entries of all panes, so that closing a window need not visit each pane.
  std::set<const Entry*, IsBetter> ranked_;
};

}  // namespace ep::top

#include "operators/top/leaderboard.hpp"

#include <algorithm>

namespace ep::top {

void Leaderboard::add(std::string_view score, aggregates::Order order, std::string_view data,
                      aggregates::Pane pane, const Rules& rules) {
  Contenders& contenders = panes_[pane];
  Owned entry;
  bool is_tied = false;
  if (contenders.heap.size() >= rules.size) {
    const Entry& worst = *contenders.heap.front();
    const int comparison = score.compare(worst.score());
    is_tied = comparison == 0 && rules.ties;
    if (comparison > 0 || (comparison == 0 && !is_tied && order > worst.order)) return;
    if (!is_tied) entry = make_room(contenders, rules);
  }
  if (!entry) entry = std::make_unique<Entry>();
  entry->order = order;
  entry->score_size = score.size();
  entry->bytes.clear();
  entry->bytes.reserve(score.size() + data.size());
  entry->bytes.append(score).append(data);
  if (rules.slides) ranked_.insert(entry.get());
  (is_tied ? contenders.tied : contenders.heap).push_back(std::move(entry));
  if (!is_tied) std::ranges::push_heap(contenders.heap, IsBetter{});
}

// Takes the worst entry out of the heap. Returns it for reuse, unless it still shares the last place.
Leaderboard::Owned Leaderboard::make_room(Contenders& pane, const Rules& rules) {
  std::ranges::pop_heap(pane.heap, IsBetter{});
  Owned worst = std::move(pane.heap.back());
  pane.heap.pop_back();
  if (rules.ties && !pane.heap.empty() && pane.heap.front()->score() == worst->score()) {
    pane.tied.push_back(std::move(worst));
    return nullptr;
  }
  for (const Owned& entry : pane.tied) ranked_.erase(entry.get());
  pane.tied.clear();
  ranked_.erase(worst.get());
  return worst;
}

void Leaderboard::expire(aggregates::Pane first_kept) {
  panes_.expire(first_kept, [&](aggregates::InPane<Contenders>& pane) {
    pane.item.for_each([&](const Entry& entry) { ranked_.erase(&entry); });
    pane.item = {};
  });
}

void Leaderboard::list(const Rules& rules, std::vector<const Entry*>& best) const {
  best.clear();
  if (!rules.slides) {
    for (const auto& pane : panes_) pane.item.for_each([&](const Entry& entry) { best.push_back(&entry); });
    std::ranges::sort(best, IsBetter{});
    return;
  }
  for (const Entry* entry : ranked_) {
    if (best.size() >= rules.size && !(rules.ties && entry->score() == best.back()->score())) return;
    best.push_back(entry);
  }
}

void Leaderboard::save(StateWriter& out) const {
  out.number(panes_.size());
  for (const auto& [pane, contenders] : panes_) {
    out.integer(pane);
    out.number(contenders.heap.size() + contenders.tied.size());
    contenders.for_each([&](const Entry& entry) {
      out.text(entry.score());
      entry.order.save(out);
      out.text(entry.data());
    });
  }
}

void Leaderboard::restore(StateReader& in, const Rules& rules) {
  for (std::size_t panes = in.count(); panes > 0; --panes) {
    const aggregates::Pane pane = in.integer();
    for (std::size_t entries = in.count(); entries > 0; --entries) {
      const std::string_view score = in.text();
      const auto order = aggregates::Order::restored(in);
      add(score, order, in.text(), pane, rules);
    }
  }
}

}  // namespace ep::top

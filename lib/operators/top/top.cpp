#include "operators/top/top.hpp"

#include <array>

#include "core/json/text.hpp"

namespace ep::top {
namespace {

std::vector<std::string> added_names(const window::Windowing& windowing) {
  if (!windowing.has_bounds()) return {"rank"};
  return {"rank", std::string{window::kStartName}, std::string{window::kEndName}};
}

}  // namespace

Top::Top(const Options& options, const sql::Language& language)
    : WindowedOperator(options.windowing, options.idle, !options.keys.empty()),
      rules_{options.count, options.ties, options.windowing.slides},
      key_(sql::Compiler{language, projection_}, "--key", options.keys),
      scorer_(options.criteria, sql::Compiler{language, projection_}),
      annotator_(added_names(options.windowing), projection_) {}

void Top::route(const Event& event, Router& router) {
  StateWriter* const payload = send(event, key_.evaluate(event), router);
  if (payload == nullptr) return;
  payload->text(scorer_.score_of(event));
  payload->flag(annotator_.collides_with(event));
  payload->text(event.object);
  payload->text(event.stream);
}

void Top::add(StateReader& payload, Leaderboard& board, window::Order order, window::Pane pane,
              bool /*is_first*/) {
  const std::string_view score = payload.text();
  board.add(score, order, payload.rest(), pane, rules_);
}

void Top::write(Leaderboard& board, const window::Closing& closing, Step& step) {
  board.list(rules_, best_);
  std::array<std::string_view, 3> values;
  if (closing.bounds) values = {"", bounds_.start(*closing.bounds), bounds_.end(*closing.bounds)};
  for (std::size_t i = 0; i < best_.size(); ++i) {
    if (i == 0 || !rules_.ties || best_[i]->score() != best_[i - 1]->score()) {
      rank_.clear();
      json::append_integer(rank_, static_cast<std::int64_t>(i + 1));
      values[0] = rank_.view();
    }
    StateReader data{best_[i]->data()};
    const bool collides = data.flag();
    const std::string_view object = annotator_.apply(
        data.text(), collides, std::span{values}.first(closing.bounds ? 3 : 1), closing.incomplete);
    step.emit_ranked({.object = object, .time = closing.time, .stream = data.text()}, closing.rank);
  }
}

std::string Top::advice_on_size() const {
  return "use a smaller N or fewer keys, or drop the properties that are not needed with ep-transform";
}

}  // namespace ep::top

// The aggregates that choose one sample: MIN, MAX, MIN_BY, MAX_BY, FIRST, LAST, FIRST_VALUE and LAST_VALUE.
#include <array>
#include <cmath>
#include <optional>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "sql/aggregates/aggregate.hpp"
#include "sql/aggregates/panes.hpp"
#include "sql/value/compare.hpp"
#include "sql/value/convert.hpp"
#include "sql/value/json.hpp"
#include "sql/value/stored_value.hpp"
#include "sql/value/temporal_text.hpp"
#include "sql/value/unordered_text.hpp"

namespace ep::aggregates {
namespace {

struct Candidate {
  Order order;
  StoredValue key;
  StoredValue value;

  void assign(const Sample& sample) {
    order = sample.order;
    key.assign(sample.key);
    value.assign(sample.value);
  }
  void save(StateWriter& out) const {
    order.save(out);
    key.save(out);
    value.save(out);
  }
};

// Adds a candidate that has been saved to `best`.
template <typename Best>
void merge_candidate(StateReader& in, Pane pane, Best& best, Context& context) {
  Arena arena;
  const Order order = Order::restored(in, context.sequence_shift);
  const Value key = read_value(in, arena);
  best.add({read_value(in, arena), key, order, pane}, context);
}

// A Preference says whether a sample is better than a candidate.
using Preference = bool (*)(const Sample& sample, const Candidate& candidate, Context& context);

bool is_earlier(const Sample& sample, const Candidate& candidate, Context& /*context*/) {
  return sample.order < candidate.order;
}

bool is_later(const Sample& sample, const Candidate& candidate, Context& /*context*/) {
  return sample.order > candidate.order;
}

// Nothing if the two, or any of their elements, cannot be compared.
std::optional<int> compare_if_possible(Value a, Value b, Context& context) {
  if (a.type() == Type::kString && b.type() == Type::kString) {
    if (const std::optional<int> result = compare_quoted_numbers(a, b)) return result;
    thread_local std::array<Buffer, 2> scratch;
    return ranking_key(a, context.zone, scratch[0]).compare(ranking_key(b, context.zone, scratch[1]));
  }
  try {
    return try_compare(a, b, context.zone, context.arena);
  } catch (const RecordError&) {
    return std::nullopt;
  }
}

constexpr int kLeast = -1;
constexpr int kGreatest = 1;

// Of equals, the earliest is best. Of types that cannot be compared, the later in Type is.
template <int Direction>
bool is_further(const Sample& sample, const Candidate& candidate, Context& context) {
  context.arena.reset();
  const Value a = sample.key;
  const Value b = candidate.key.view(context.arena);
  if (is_integer(a.type()) && is_integer(b.type()) && a.as_integer() != b.as_integer()) {
    return (a.as_integer() > b.as_integer()) == (Direction == kGreatest);
  }
  const std::optional<int> comparison = compare_if_possible(a, b, context);
  if (comparison.value_or(0) != 0) return (*comparison > 0) == (Direction == kGreatest);
  if (!comparison) context.left_out_values = true;
  return !comparison && a.type() != b.type() ? a.type() > b.type() : sample.order < candidate.order;
}

template <Preference IsBetter>
class GrowingBest {
 public:
  void add(const Sample& sample, Context& context) {
    if (!best_) return best_.emplace().assign(sample);
    if (IsBetter(sample, *best_, context)) best_->assign(sample);
  }
  void expire(Pane /*first_kept*/) {}
  const Candidate* best() const { return best_ ? &*best_ : nullptr; }

  void save(StateWriter& out) const {
    out.flag(best_.has_value());
    if (best_) best_->save(out);
  }
  void merge(StateReader& in, Context& context) {
    if (in.flag()) merge_candidate(in, 0, *this, context);
  }

 private:
  std::optional<Candidate> best_;
};

// A monotonic queue: a sample is kept only while none that stays at least as long is better. So each
// candidate is better than the next, and the first is the best.
template <Preference IsBetter>
class SlidingBest {
 public:
  void add(const Sample& sample, Context& context) {
    auto end = candidates_.lower_bound(sample.pane);
    if (end != candidates_.end() && !IsBetter(sample, end->item, context)) return;
    auto first = end;
    while (first != candidates_.begin() && IsBetter(sample, (first - 1)->item, context)) --first;
    if (end != candidates_.end() && end->pane == sample.pane) ++end;
    const auto place = first == end ? candidates_.insert(first, 0) : candidates_.erase(first + 1, end) - 1;
    place->pane = sample.pane;
    place->item.assign(sample);
  }
  void expire(Pane first_kept) { candidates_.expire(first_kept); }
  const Candidate* best() const { return candidates_.empty() ? nullptr : &candidates_.begin()->item; }

  void save(StateWriter& out) const {
    candidates_.save(out, [&](const Candidate& candidate) { candidate.save(out); });
  }
  void merge(StateReader& in, Context& context) {
    for (std::size_t count = in.count(); count > 0; --count)
      merge_candidate(in, in.integer(), *this, context);
  }

 private:
  PaneQueue<Candidate> candidates_;
};

template <typename Best>
class ByTime final : public Accumulator {
 public:
  void add(const Sample& sample, Context& context) override { samples_.add(sample, context); }
  void expire(Pane first_kept, Context& /*context*/) override { samples_.expire(first_kept); }
  Value result(Context& context) override {
    return samples_.best() != nullptr ? samples_.best()->value.view(context.arena) : Value{};
  }
  void save(StateWriter& out) const override { samples_.save(out); }
  void merge(StateReader& in, Context& context) override { samples_.merge(in, context); }

 private:
  Best samples_;
};

// Two quoted numbers compare as numbers, but one and other text as text, and together that is no order. So
// numbers and other values compete apart. If the window holds a true number, the others are left out, so that
// one "n/a" does not become the maximum. If not, the winners meet. Marks for missing values compete apart
// too, since they count only as text among text.
template <template <Preference> typename Contest, Preference IsBetter, bool KeyIsResult>
class ByKey final : public Accumulator {
 public:
  void add(const Sample& sample, Context& context) override {
    if (is_number(sample.key.type())) {
      note_number(sample.pane);
      return numbers_.add(sample, context);
    }
    if (quoted_number(sample.key)) return numbers_.add(sample, context);
    thread_local Arena arena;
    arena.reset();
    const Value number = read_as(sample.key, Type::kNumber, arena);
    (stands_for_nothing(sample.key) ? others().marks : others().contest).add(sample, context);
    if (is_number(number.type())) {
      // Such as a literal, which is a number only beside a true one.
      numbers_.add({KeyIsResult ? sample.key : sample.value, number, sample.order, sample.pane}, context);
    } else {
      had_other_than_number_ = true;
    }
  }

  void expire(Pane first_kept, Context& /*context*/) override {
    has_number_ = has_number_ && last_number_ >= first_kept;
    numbers_.expire(first_kept);
    if (!others_) return;
    others_->contest.expire(first_kept);
    others_->marks.expire(first_kept);
  }

  Value result(Context& context) override {
    if (has_number_ && had_other_than_number_ &&
        (others_->contest.best() != nullptr || others_->marks.best() != nullptr))
      context.left_out_values = true;
    const Candidate* const best = winner(context);
    if (best == nullptr) return {};
    return (KeyIsResult && best->value.is_null() ? best->key : best->value).view(context.arena);
  }

  bool has_number() const override { return has_number_; }

  void save(StateWriter& out) const override {
    out.flag(has_number_);
    if (has_number_) out.integer(last_number_);
    numbers_.save(out);
    out.flag(others_ != nullptr);
    if (!others_) return;
    out.flag(had_other_than_number_);
    others_->contest.save(out);
    others_->marks.save(out);
  }

  void merge(StateReader& in, Context& context) override {
    if (in.flag()) note_number(in.integer());
    numbers_.merge(in, context);
    if (!in.flag()) return;
    had_other_than_number_ |= in.flag();
    others().contest.merge(in, context);
    others_->marks.merge(in, context);
  }

 private:
  using Best = Contest<IsBetter>;

  struct Others {
    Best contest;
    Best marks;
  };

  const Candidate* winner(Context& context) const {
    const Candidate* const number = numbers_.best();
    if (has_number_ || !others_) return number;
    const Candidate* const mark = others_->marks.best();
    const Candidate* best = others_->contest.best();
    if (best == nullptr) return number != nullptr ? number : mark;
    Arena arena;
    const auto challenge = [&](const Candidate* rival) {
      const Value key = rival != nullptr ? rival->key.view(arena) : Value{};
      if (key.type() == Type::kString && IsBetter({{}, key, rival->order}, *best, context)) best = rival;
    };
    if (!spells_time(best->key.view(arena), context.zone)) challenge(mark);
    challenge(number);
    return best;
  }

  void note_number(Pane pane) {
    last_number_ = has_number_ ? std::max(last_number_, pane) : pane;
    has_number_ = true;
  }

  Others& others() {
    if (!others_) others_ = std::make_unique<Others>();
    return *others_;
  }

  bool has_number_ = false;
  bool had_other_than_number_ = false;
  Pane last_number_ = 0;
  Best numbers_;
  std::unique_ptr<Others> others_;
};

bool prepare_key(Sample& sample, Arena& arena) {
  if (sample.key.is_null()) return false;
  const Value key = decode(sample.key, arena);
  const bool is_nested = sample.key.type() == Type::kJson && key.type() >= Type::kArray;
  if (is_nested || (is_approximate(key.type()) && std::isnan(key.as_double()))) {
    refuse_value("a value that has an order", sample.key);
  }
  if (key.type() == Type::kString) refuse_unordered_text(key);
  sample.key = key;
  return true;
}

bool prepare_value_as_key(Sample& sample, Arena& arena) {
  sample.key = sample.value;
  if (!prepare_key(sample, arena)) return false;
  // The key serves as the result too, except for a number such as 1.50, which keeps its spelling.
  if (sample.value.type() != Type::kJson || sample.key.type() != Type::kDouble) sample.value = {};
  return true;
}

FullType type_of_first(std::span<const FullType> arguments) { return arguments.front(); }

template <Preference IsBetter>
Aggregate by_time(bool (*prepare)(Sample&, Arena&), sql::Function signature) {
  signature.parameters[0] = {"x"};
  signature.derive = type_of_first;
  return {signature, prepare, nullptr, [](Extent extent) {
            return extent == Extent::kGrowing ? kFactory<ByTime<GrowingBest<IsBetter>>>
                                              : kFactory<ByTime<SlidingBest<IsBetter>>>;
          }};
}

template <int Direction, bool KeyIsResult>
Aggregate by_key(sql::Function signature) {
  signature.derive = type_of_first;
  return {.signature = signature,
          .prepare = KeyIsResult ? prepare_value_as_key : prepare_key,
          .factory =
              [](Extent extent) {
                return extent == Extent::kGrowing
                           ? kFactory<ByKey<GrowingBest, is_further<Direction>, KeyIsResult>>
                           : kFactory<ByKey<SlidingBest, is_further<Direction>, KeyIsResult>>;
              },
          .compares = true};
}

}  // namespace

std::vector<Aggregate> selections() {
  return {
      by_key<kLeast, true>({
          .name = "MIN",
          .parameters = {{"x"}},
          .summary = "The least value.",
          .examples = {{"MIN(price)", "2"}, {"MIN(item)", R"("ham")"}},
      }),
      by_key<kGreatest, true>({
          .name = "MAX",
          .parameters = {{"x"}},
          .summary = "The greatest value.",
          .examples = {{"MAX(price)", "9"}, {"MAX(price) - MIN(price)", "7"}},
      }),
      by_key<kLeast, false>({
          .name = "MIN_BY",
          .parameters = {{"x"}, {"by"}},
          .summary =
              "The x of the event with the least by. Of equals it takes the earliest. The x may be NULL.",
          .examples = {{"MIN_BY(item, price)", R"("tea")"}},
      }),
      by_key<kGreatest, false>({
          .name = "MAX_BY",
          .parameters = {{"x"}, {"by"}},
          .summary =
              "The x of the event with the greatest by. Of equals it takes the earliest. The x may be NULL.",
          .examples = {{"MAX_BY(item, price)", R"("ham")"},
                       {"MAX_BY(item, price) FILTER (WHERE price < 9)", R"("jam")"}},
      }),
      by_time<is_earlier>(prepare_any_or_null,
                          {.name = "FIRST",
                           .summary = "The x of the earliest event, even if it is NULL.",
                           .examples = {{"FIRST(item)", R"("tea")"}, {"FIRST(price)", "null"}}}),
      by_time<is_later>(prepare_any_or_null, {.name = "LAST",
                                              .summary = "The x of the latest event, even if it is NULL.",
                                              .examples = {{"LAST(price)", "4"}, {"LAST(item)", "null"}}}),
      by_time<is_earlier>(prepare_any, {.name = "FIRST_VALUE",
                                        .summary = "The earliest x that is not NULL.",
                                        .examples = {{"FIRST_VALUE(price)", "4"}}}),
      by_time<is_later>(prepare_any, {.name = "LAST_VALUE",
                                      .summary = "The latest x that is not NULL.",
                                      .examples = {{"LAST_VALUE(item)", R"("ham")"}}}),
  };
}

}  // namespace ep::aggregates
